/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding ids by port, and by what their peers call them. */
#include "cm/cm.h"

#include <rte_jhash.h>

/* Seeded, so that peers cannot choose numbers that collide. */
static struct cm_list *
bucket_of(struct manager *manager, enum cm_index index, const struct uroce_gid *peer,
	  uint32_t number)
{
	uint32_t words[5] = { number };

	if (index != CM_BY_PORT)
		memcpy(words + 1, peer, sizeof(*peer));
	return &manager->index[index]
			      [rte_jhash_32b(words, RTE_DIM(words), manager->seed) % CM_BUCKETS];
}

static uint32_t
number_of(const struct uroce_cm_id *id, enum cm_index index)
{
	return index == CM_BY_PORT	? id->local.port
	       : index == CM_BY_PEER_ID ? id->theirs.comm_id
					: id->theirs.qpn;
}

void
cm_index(struct uroce_cm_id *id, enum cm_index index)
{
	struct cm_list *bucket = bucket_of(id->manager, index, &id->peer.gid, number_of(id, index));

	LIST_INSERT_HEAD(bucket, id, in_index[index]);
	id->is_indexed[index] = true;
}

void
cm_unindex(struct uroce_cm_id *id, enum cm_index index)
{
	if (id->is_indexed[index])
		LIST_REMOVE(id, in_index[index]);
	id->is_indexed[index] = false;
}

struct uroce_cm_id *
cm_find_peer(struct manager *manager, enum cm_index index, uint16_t space,
	     const struct uroce_gid *peer, uint32_t number)
{
	struct uroce_cm_id *id;

	LIST_FOREACH(id, bucket_of(manager, index, peer, number), in_index[index])
		if (number_of(id, index) == number && id->space == space &&
		    gid_equal(&id->peer.gid, peer))
			break;
	return id;
}

static bool
covers(const struct uroce_gid *bound, bool is_ipv6_only, const struct uroce_gid *gid)
{
	if (!gid_is_wildcard(bound))
		return gid_equal(bound, gid);
	return gid_is_ipv4(bound) ? gid_is_ipv4(gid) : !(is_ipv6_only && gid_is_ipv4(gid));
}

struct uroce_cm_id *
cm_find_port(struct manager *manager, uint16_t space, const struct cm_address *address,
	     bool is_ipv6_only)
{
	struct uroce_cm_id *id;

	LIST_FOREACH(id, bucket_of(manager, CM_BY_PORT, NULL, address->port), in_index[CM_BY_PORT])
		if (id->local.port == address->port && id->space == space &&
		    (covers(&id->local.gid, id->attr.flags & UROCE_CM_IPV6_ONLY, &address->gid) ||
		     covers(&address->gid, is_ipv6_only, &id->local.gid)))
			break;
	return id;
}
