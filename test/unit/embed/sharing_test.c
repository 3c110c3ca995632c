/* SPDX-License-Identifier: BSD-3-Clause */
/* Which frames go to the application that shares its port, and how it sends its own. */
#include "host.h"

#include <netinet/icmp6.h>
#include <netinet/igmp.h>
#include <netinet/ip_icmp.h>
#include <rte_arp.h>
#include <rte_ip.h>
#include <rte_udp.h>

enum {
	ROCE_PORT = 4791,
	BODY = 32,
};

#define HOST(number) RTE_IPV4(192U, 0, 2, number)

/* To our MAC, with `length` zero bytes behind the header. */
static struct rte_mbuf *
ethernet(uint16_t type, uint16_t length)
{
	struct rte_ether_hdr header = { .src_addr = { { 2, 0, 0, 0, 0, 9 } },
					.ether_type = rte_cpu_to_be_16(type) };

	rte_eth_macaddr_get(near.port_id, &header.dst_addr);

	struct rte_mbuf *frame = host_frame(&near, &header, sizeof(header));

	memset(rte_pktmbuf_append(frame, length), 0, length);
	return frame;
}

static void *
behind_ethernet(struct rte_mbuf *frame)
{
	return rte_pktmbuf_mtod(frame, struct rte_ether_hdr *) + 1;
}

static struct rte_mbuf *
ipv4(uint32_t to, uint8_t protocol, const void *body, size_t length)
{
	struct rte_mbuf *frame = ethernet(RTE_ETHER_TYPE_IPV4, sizeof(struct rte_ipv4_hdr) + BODY);
	struct rte_ipv4_hdr *ip = behind_ethernet(frame);

	*ip = (struct rte_ipv4_hdr){ .version_ihl = RTE_IPV4_VHL_DEF,
				     .total_length = RTE_BE16(sizeof(*ip) + BODY),
				     .time_to_live = 1,
				     .next_proto_id = protocol,
				     .src_addr = RTE_BE32(HOST(9)),
				     .dst_addr = rte_cpu_to_be_32(to) };
	ip->hdr_checksum = rte_ipv4_cksum(ip);
	memcpy(ip + 1, body, length);
	return frame;
}

/* Its ICRC is bad. */
static struct rte_mbuf *
udp(uint32_t to, uint16_t port)
{
	const struct rte_udp_hdr header = { .dst_port = rte_cpu_to_be_16(port),
					    .dgram_len = RTE_BE16(BODY) };

	return ipv4(to, IPPROTO_UDP, &header, sizeof(header));
}

/* An ICMP or IGMP message that has only a type, and the checksum for it. */
static struct rte_mbuf *
message(uint32_t to, uint8_t protocol, uint8_t type)
{
	return ipv4(to, protocol, (uint8_t[]){ type, 0, (uint8_t)~type, 0xff }, 4);
}

static struct rte_mbuf *
arp_request(uint32_t target)
{
	struct rte_mbuf *frame = ethernet(RTE_ETHER_TYPE_ARP, sizeof(struct rte_arp_hdr));

	*(struct rte_arp_hdr *)behind_ethernet(frame) = (struct rte_arp_hdr){
		.arp_hardware = RTE_BE16(RTE_ARP_HRD_ETHER),
		.arp_protocol = RTE_BE16(RTE_ETHER_TYPE_IPV4),
		.arp_hlen = RTE_ETHER_ADDR_LEN,
		.arp_plen = 4,
		.arp_opcode = RTE_BE16(RTE_ARP_OP_REQUEST),
		.arp_data = { .arp_sha = { { 2, 0, 0, 0, 0, 9 } },
			      .arp_sip = RTE_BE32(HOST(9)),
			      .arp_tip = rte_cpu_to_be_32(target) },
	};
	return frame;
}

static struct rte_mbuf *
to_mac(struct rte_mbuf *frame, const char *mac)
{
	rte_ether_unformat_addr(mac, rte_pktmbuf_mtod(frame, struct rte_ether_addr *));
	return frame;
}

static void
arrive(struct rte_mbuf *frame)
{
	assert_int_equal(rte_ring_enqueue(near.rx[HOST_QUEUE], frame), 0);
}

static bool
is_passed(struct rte_mbuf *frame)
{
	arrive(frame);
	hosts_settle();

	struct rte_mbuf *passed = take_frame(near.passed);

	assert_true(!passed || passed == frame);
	rte_pktmbuf_free(passed);
	return passed;
}

static void
foreign_frames_come_in_order_and_are_no_drops(UNUSED void **state)
{
	struct rte_mbuf *scattered = udp(HOST(1), ROCE_PORT);
	struct rte_mbuf *tagged = ethernet(RTE_ETHER_TYPE_VLAN, 64);
	struct rte_mbuf *const frames[] = {
		ethernet(0x88b5, 64),
		ethernet(0x88b5, 0),
		ipv4(HOST(1), IPPROTO_TCP, "", 0),
		udp(HOST(1), 53),
		udp(HOST(3), ROCE_PORT),
		to_mac(udp(HOST(1), ROCE_PORT), "02:00:00:00:00:03"),
		message(HOST(1), IPPROTO_ICMP, ICMP_ECHOREPLY),
		arp_request(HOST(3)),
		scattered,
		tagged,
	};

	rte_pktmbuf_chain(scattered, host_frame(&near, "more", 4));
	*(struct rte_vlan_hdr *)behind_ethernet(tagged) =
		(struct rte_vlan_hdr){ RTE_BE16(7), RTE_BE16(RTE_ETHER_TYPE_ARP) };
	host_open(&near);
	for (size_t i = 0; i < RTE_DIM(frames); i++) {
		arrive(frames[i]);
		arrive(udp(HOST(1), ROCE_PORT));
	}
	hosts_settle();
	assert_int_equal(rte_ring_count(near.passed), RTE_DIM(frames));
	for (size_t i = 0; i < RTE_DIM(frames); i++) {
		assert_ptr_equal(take_frame(near.passed), frames[i]);
		rte_pktmbuf_free(frames[i]);
	}
	assert_int_equal(host_counter(&near, "rx_passed"), RTE_DIM(frames));
	assert_int_equal(host_counter(&near, "drop_bad_icrc"), RTE_DIM(frames));
	assert_int_equal(host_counter(&near, "drop_other_protocol"), 0);
	assert_int_equal(host_counter(&near, "drop_other_host"), 0);
}

static void
without_a_callback_they_are_dropped_and_counted(UNUSED void **state)
{
	near.attr.on_frames = NULL;
	host_open(&near);
	assert_false(is_passed(ethernet(0x88b5, 64)));
	assert_int_equal(host_counter(&near, "drop_other_protocol"), 1);
}

static void
own_address_is_answered_but_queries_to_all_are_passed(UNUSED void **state)
{
	host_open(&near);
	assert_false(is_passed(arp_request(HOST(1))));
	assert_false(is_passed(message(HOST(1), IPPROTO_ICMP, ICMP_ECHO)));
	assert_int_equal(host_counter(&near, "arp_replies"), 1);
	assert_int_equal(host_counter(&near, "ping_replies"), 1);
	assert_true(is_passed(
		to_mac(message(INADDR_ALLHOSTS_GROUP, IPPROTO_IGMP, IGMP_MEMBERSHIP_QUERY),
		       "01:00:5e:00:00:01")));
}

static void
shared_address_is_left_to_the_application(UNUSED void **state)
{
	near.attr.flags = UROCE_EMBED_SHARED_ADDRESS;
	host_open(&near);
	assert_true(is_passed(arp_request(HOST(1))));
	assert_true(is_passed(message(HOST(1), IPPROTO_ICMP, ICMP_ECHO)));
	assert_false(is_passed(udp(HOST(1), ROCE_PORT)));
	assert_int_equal(host_counter(&near, "arp_replies"), 0);
	assert_int_equal(host_counter(&near, "ping_replies"), 0);
}

/* Empties the host's passed frames, and says whether one was an ICMPv6 message of this type. */
static bool
has_passed_icmpv6(const struct host *host, uint8_t type)
{
	bool found = false;

	for (struct rte_mbuf *frame; (frame = take_frame(host->passed)); rte_pktmbuf_free(frame)) {
		const struct rte_ipv6_hdr *ip = behind_ethernet(frame);

		found |= ip->proto == IPPROTO_ICMPV6 && *(const uint8_t *)(ip + 1) == type;
	}
	return found;
}

/* `near` is polled first, and so is the one that asks. */
static void
neighbour_discovery_is_passed_only_for_a_shared_address(void **state)
{
	for (int shares = 0; shares <= 1; shares++) {
		far.attr.flags = shares ? UROCE_EMBED_SHARED_ADDRESS : 0;
		hosts_connect(1);
		hosts_settle();
		assert_int_equal(has_passed_icmpv6(&far, ND_NEIGHBOR_SOLICIT), shares);
		assert_int_equal(!host_counter(&far, "nd_advertisements"), shares);
		hosts_reset(state);

		near.attr.flags = shares ? UROCE_EMBED_SHARED_ADDRESS : 0;
		hosts_connect(1);
		hosts_settle();
		assert_int_equal(has_passed_icmpv6(&near, ND_NEIGHBOR_ADVERT), shares);
		hosts_reset(state);
	}
}

static void
reflect(UNUSED void *context, uint32_t pipeline, struct rte_mbuf **frames, uint16_t count)
{
	struct uroce_mr *mr = uroce_alloc_mr(near.pd, 1);

	assert_int_equal(uroce_dereg_mr(mr), 0);
	assert_int_equal(uroce_send_frames(near.device, pipeline, frames, count), count);
	assert_true(uroce_poll_pipeline(near.device, pipeline) >= 0);
}

static void
callback_may_send_poll_and_make_control_calls(UNUSED void **state)
{
	const unsigned int count = 40; /* more than a burst */

	near.attr.on_frames = reflect;
	host_open(&near);
	for (unsigned int i = 0; i < count; i++)
		arrive(ethernet(0x88b5, 64));
	uroce_poll_pipeline(near.device, 0);
	assert_int_equal(host_counter(&near, "tx_passed"), count);
	assert_int_equal(rte_ring_count(near.tx[HOST_QUEUE]), host_counter(&near, "tx_frames"));
}

static void
frames_that_do_not_fit_stay_the_callers(UNUSED void **state)
{
	struct rte_mbuf *frames[300];
	const unsigned int room = rte_ring_free_count(near.tx[HOST_QUEUE]);

	host_open(&near);
	assert_int_equal(rte_pktmbuf_alloc_bulk(near.pool, frames, RTE_DIM(frames)), 0);
	assert_int_equal(uroce_send_frames(near.device, 1, frames, 1), -EINVAL);
	assert_int_equal(uroce_send_frames(near.device, 0, frames, RTE_DIM(frames)), room);
	rte_pktmbuf_free_bulk(frames + room, RTE_DIM(frames) - room);
}

static struct uroce_cm_event
expect_cm_event(struct uroce_cm_channel *channel, enum uroce_cm_event_type type)
{
	struct uroce_cm_event event = { .size = sizeof(event) };

	hosts_settle();
	assert_int_equal(uroce_get_cm_event(channel, 0, &event), 0);
	assert_int_equal(event.event, type);
	return event;
}

static void
connection_manager_works_on_a_shared_port(UNUSED void **state)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = RTE_BE16(4420),
					     .sin_addr.s_addr = RTE_BE32(HOST(2)) };
	const struct uroce_cm_id_attr attr = { .size = sizeof(attr),
					       .channel = uroce_create_cm_channel() };
	const struct uroce_conn_param param = { .size = sizeof(param), .qp_num = 7 };

	host_open(&near);
	host_open(&far);

	struct uroce_cm_id *listener = uroce_create_cm_id(far.device, &attr);
	struct uroce_cm_id *caller = uroce_create_cm_id(near.device, &attr), *callee;

	assert_int_equal(uroce_cm_bind(listener, (const struct sockaddr *)&address), 0);
	assert_int_equal(uroce_cm_listen(listener, 0), 0);
	assert_int_equal(uroce_cm_resolve(caller, (const struct sockaddr *)&address, 0), 0);
	expect_cm_event(attr.channel, UROCE_CM_EVENT_ADDR_RESOLVED);
	assert_int_equal(uroce_cm_connect(caller, &param), 0);
	callee = expect_cm_event(attr.channel, UROCE_CM_EVENT_CONNECT_REQUEST).id;
	assert_int_equal(uroce_cm_accept(callee, &param), 0);
	expect_cm_event(attr.channel, UROCE_CM_EVENT_CONNECT_RESPONSE);
	assert_int_equal(uroce_cm_establish(caller), 0);
	expect_cm_event(attr.channel, UROCE_CM_EVENT_ESTABLISHED);
	uroce_destroy_cm_id(caller);
	expect_cm_event(attr.channel, UROCE_CM_EVENT_DISCONNECTED);
	uroce_destroy_cm_id(callee);
	uroce_destroy_cm_id(listener);
	assert_int_equal(uroce_destroy_cm_channel(attr.channel), 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(foreign_frames_come_in_order_and_are_no_drops),
		HOST_TEST(without_a_callback_they_are_dropped_and_counted),
		HOST_TEST(own_address_is_answered_but_queries_to_all_are_passed),
		HOST_TEST(shared_address_is_left_to_the_application),
		HOST_TEST(neighbour_discovery_is_passed_only_for_a_shared_address),
		HOST_TEST(callback_may_send_poll_and_make_control_calls),
		HOST_TEST(connection_manager_works_on_a_shared_port),
		HOST_TEST(frames_that_do_not_fit_stay_the_callers),
	};

	return cmocka_run_group_tests(tests, hosts_start, NULL);
}
