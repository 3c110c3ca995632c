/* SPDX-License-Identifier: BSD-3-Clause */
/* Multicast groups that we belong to, and the reports that say so. */
#ifndef UROCE_NET_GROUP_H
#define UROCE_NET_GROUP_H

#include "link/link.h"

#include <rte_ether.h>
#include <sys/queue.h>

enum {
	MAX_GROUPS = 1024,
	MAX_GROUP_MEMBERS = 64
};

struct net;

struct group {
	struct uroce_gid gid;
	uint32_t member_count;
	void *members[MAX_GROUP_MEMBERS];
	bool is_kept; /* with or without members, as neighbour discovery needs it */
	uint8_t reports_left;
	uint64_t report_at_ns;
	LIST_ENTRY(group) in_groups;
};

LIST_HEAD(group_list, group);

struct group_table {
	struct group_list groups;
	struct group_list left; /* whose leaving there has been no room to announce */
	uint32_t count, left_count;
	uint64_t due_ns; /* no report is due before this */
};

static inline uint32_t
group_limit(const struct link *link)
{
	return link->sockets ? LINK_SOCKET_GROUPS : MAX_GROUPS;
}

struct rte_ether_addr group_mac(const struct uroce_gid *gid);
struct group *group_find(const struct group_table *table, const struct uroce_gid *gid);

/* A NULL member keeps the group for good. Records why it fails. */
int group_join(struct net *net, const struct uroce_gid *gid, void *member);
/* Returns false if it was no member. May free the group. */
bool group_leave(struct net *net, struct group *group, void *member);
void group_leave_all(struct net *net, void *member);
void group_free_all(struct group_table *table);

/* A router asks who is in a group, or with an unset address in any of its family. */
void group_query(struct net *net, const struct uroce_gid *gid, uint64_t within_ns);
void group_report_due(struct net *net);

#endif
