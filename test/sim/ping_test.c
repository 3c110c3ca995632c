/* SPDX-License-Identifier: BSD-3-Clause */
/* Pings that the device sends. */
#include "fixture/ip.h"

#include <errno.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

static struct uroce_ah *
handle_for(struct peer *peer, enum family family, struct uroce_gid host)
{
	return node_create_ah(peer->node,
			      &(struct uroce_ah_attr){ .dgid = host, .sgid_index = family });
}

static struct uroce_ah *
meet_peer(struct peer *peer, enum family family)
{
	struct uroce_ah *ah = handle_for(peer, family, host_gid(family, PEER_HOST));

	assert_int_equal(uroce_send_ping(ah, 64), -EAGAIN);
	EXPECT_ASKED(peer, host_gid(family, PEER_HOST), host_gid(family, 1));
	ip_answer(peer, host_gid(family, PEER_HOST));
	peer_forget(peer);
	return ah;
}

static void
answer(struct peer *peer, enum family family, const struct ip_packet *request)
{
	struct ip_packet reply = ip_to(peer, request->from, request->protocol);

	reply.length = request->length;
	memcpy(reply.body + 4, request->body + 4, request->length - 4);
	reply.body[0] = family == IPV4 ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY;
	ip_send(peer, reply);
	world_settle(peer->world);
}

static void
only_the_last_ping_is_answered_and_once(void **state)
{
	FOR_EACH_FAMILY(family) {
		struct peer *peer = ip_peer_open(state, default_setup);
		struct uroce_ah *ah = meet_peer(peer, family);

		assert_int_equal(uroce_send_ping(ah, 48), 0);
		const struct ip_packet first = TAKE_IP(peer);
		assert_int_equal(uroce_send_ping(ah, 4200), 0);
		const struct ip_packet last = TAKE_IP(peer);

		assert_int_equal(last.body[0], family == IPV4 ? ICMP_ECHO : ICMP6_ECHO_REQUEST);
		assert_int_equal(last.length, family == IPV4 ? 4180 : 4160);
		EXPECT_GID(last.from, host_gid(family, 1));
		EXPECT_GID(last.to, host_gid(family, PEER_HOST));
		answer(peer, family, &first);
		EXPECT_COUNTER(peer->node, "ping_answers", 0);
		answer(peer, family, &last);
		answer(peer, family, &last);
		EXPECT_COUNTER(peer->node, "ping_answers", 1);
		EXPECT_COUNTER(peer->node, "drop_other_protocol", 2);
	}
}

static void
wrong_length_or_host_is_refused(void **state)
{
	struct peer *peer = ip_peer_open(state, default_setup);
	struct uroce_ah *ah = meet_peer(peer, IPV4);

	assert_int_equal(uroce_send_ping(ah, 47), -EINVAL);
	assert_int_equal(uroce_send_ping(ah, 4201), -EINVAL);
	assert_int_equal(uroce_send_ping(handle_for(peer, IPV4, host_gid(IPV4, 1)), 64), -EINVAL);
	assert_int_equal(uroce_send_ping(handle_for(peer, IPV6, gid_parse("ff0e::1")), 64),
			 -EINVAL);
	EXPECT_SILENCE(peer);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(only_the_last_ping_is_answered_and_once),
		SIM_TEST(wrong_length_or_host_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
