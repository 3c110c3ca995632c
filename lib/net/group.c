/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/error.h"
#include "net/control.h"

#include <stdlib.h>

enum {
	JOIN_REPORTS = 2, /* in case one is lost */
	REPORT_INTERVAL_NS = 1000000000,
	NO_ROOM_RETRY_NS = 100000000,
	NS_PER_MS = 1000000,
};

struct rte_ether_addr
group_mac(const struct uroce_gid *gid)
{
	const uint8_t *low = gid->raw + GID_IPV4_OFFSET;

	if (gid_is_ipv4(gid))
		return (struct rte_ether_addr){ { 0x01, 0x00, 0x5e, low[1] & 0x7f, low[2],
						  low[3] } };
	return (struct rte_ether_addr){ { 0x33, 0x33, low[0], low[1], low[2], low[3] } };
}

struct group *
group_find(const struct group_table *table, const struct uroce_gid *gid)
{
	struct group *group;

	LIST_FOREACH(group, &table->groups, in_groups)
		if (gid_equal(&group->gid, gid))
			break;
	return group;
}

static void
report_by(struct group_table *table, struct group *group, uint64_t time_ns, uint8_t reports)
{
	group->reports_left = RTE_MAX(group->reports_left, reports);
	group->report_at_ns = RTE_MIN(group->report_at_ns, time_ns);
	table->due_ns = RTE_MIN(table->due_ns, time_ns);
}

/* Every host is in the group of all hosts, so that is never announced. The kernel does its own. */
static bool
announce(struct net *net, const struct uroce_gid *gid, bool is_member)
{
	if (gid_is_all_hosts(gid) || net->link->sockets)
		return true;
	if (!(gid_is_ipv4(gid) ? igmp_send(net, gid, is_member) : mld_send(net, gid, is_member)))
		return false;
	counter_bump(net->counters, COUNTER_group_reports);
	return true;
}

static int
member_index(const struct group *group, const void *member)
{
	for (uint32_t i = 0; i < group->member_count; i++)
		if (group->members[i] == member)
			return (int)i;
	return -1;
}

int
group_join(struct net *net, const struct uroce_gid *gid, void *member)
{
	struct group_table *table = &net->groups;
	struct group *group = group_find(table, gid);

	if (!group) {
		group = !member || table->count < group_limit(net->link) ? calloc(1, sizeof(*group))
									 : NULL;
		if (!group)
			return error_set(ENOMEM, "no room for another group; max_mcast_grp is %u",
					 group_limit(net->link));

		const int error = net->link->sockets ? net->link->sockets->join(net->link, gid) : 0;

		if (error) {
			free(group);
			return error;
		}
		group->gid = *gid;
		group->report_at_ns = NEVER;
		group->is_kept = !member;
		table->count += !group->is_kept;
		LIST_INSERT_HEAD(&table->groups, group, in_groups);
		report_by(table, group, 0, JOIN_REPORTS);
	}
	if (!member || member_index(group, member) >= 0)
		return 0;
	if (group->member_count == MAX_GROUP_MEMBERS)
		return error_set(ENOMEM, "the group is full; max_mcast_qp_attach is %d",
				 MAX_GROUP_MEMBERS);
	group->members[group->member_count++] = member;
	return 0;
}

/* If the announcement is lost or given up, the router's timer does the same, minutes later. */
static void
retire(struct net *net, struct group *group)
{
	struct group_table *table = &net->groups;

	LIST_REMOVE(group, in_groups);
	table->count--;
	if (net->link->sockets)
		net->link->sockets->leave(net->link, &group->gid);
	if (announce(net, &group->gid, false) || table->left_count == MAX_GROUPS) {
		free(group);
		return;
	}
	LIST_INSERT_HEAD(&table->left, group, in_groups);
	table->left_count++;
	table->due_ns = 0;
}

bool
group_leave(struct net *net, struct group *group, void *member)
{
	const int index = member_index(group, member);

	if (index < 0)
		return false;
	group->members[index] = group->members[--group->member_count];
	if (group->member_count || group->is_kept)
		return true;
	retire(net, group);
	return true;
}

void
group_leave_all(struct net *net, void *member)
{
	for (struct group *next, *group = LIST_FIRST(&net->groups.groups); group; group = next) {
		next = LIST_NEXT(group, in_groups);
		group_leave(net, group, member);
	}
}

static void
free_groups(struct group_list *list)
{
	for (struct group *next, *group = LIST_FIRST(list); group; group = next) {
		next = LIST_NEXT(group, in_groups);
		free(group);
	}
}

void
group_free_all(struct group_table *table)
{
	free_groups(&table->groups);
	free_groups(&table->left);
}

void
group_query(struct net *net, const struct uroce_gid *gid, uint64_t within_ns)
{
	const bool is_ipv4 = gid_is_ipv4(gid);
	const bool asks_all = is_ipv4 ? !gid_to_ipv4(gid) : gid_is_unset(gid);
	struct group *group;

	LIST_FOREACH(group, &net->groups.groups, in_groups) {
		if (!(asks_all ? gid_is_ipv4(&group->gid) == is_ipv4 : gid_equal(&group->gid, gid)))
			continue;

		/* At a random time, so that the hosts do not all answer at once. */
		const uint64_t delay_ms = arc4random_uniform(within_ns / NS_PER_MS);

		report_by(&net->groups, group, net->now_ns + delay_ms * NS_PER_MS, 1);
	}
}

/* Returns false if some still wait for room. */
static bool
announce_left(struct net *net)
{
	for (struct group *next, *group = LIST_FIRST(&net->groups.left); group; group = next) {
		next = LIST_NEXT(group, in_groups);
		if (!announce(net, &group->gid, false))
			return false;
		LIST_REMOVE(group, in_groups);
		net->groups.left_count--;
		free(group);
	}
	return true;
}

/* Leaving comes first, as a group may have been joined again since. */
void
group_report_due(struct net *net)
{
	struct group_table *table = &net->groups;
	struct group *group;

	table->due_ns = announce_left(net) ? NEVER : net->now_ns + NO_ROOM_RETRY_NS;
	LIST_FOREACH(group, &table->groups, in_groups) {
		if (group->report_at_ns <= net->now_ns) {
			if (!announce(net, &group->gid, true))
				group->report_at_ns = net->now_ns + NO_ROOM_RETRY_NS;
			else if (--group->reports_left)
				group->report_at_ns = net->now_ns + REPORT_INTERVAL_NS;
			else
				group->report_at_ns = NEVER;
		}
		table->due_ns = RTE_MIN(table->due_ns, group->report_at_ns);
	}
}
