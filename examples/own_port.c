/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * uroce on ports that the application owns, polled from its own loop. Two memif ports stand for
 * two machines. They meet by a protocol of their own on the same ports, and then one WRITEs from
 * the EAL's heap without a copy. Arguments, if any, are the EAL's: `--in-memory --no-pci` uses
 * hugepages.
 */
#include <err.h>
#include <glob.h>
#include <inttypes.h>
#include <rte_ethdev.h>
#include <rte_malloc.h>
#include <stdlib.h>
#include <unistd.h>
#include <uroce/uroce.h>

#define CHECK(ok) ((ok) ? (void)0 : errx(EXIT_FAILURE, "%s", uroce_last_error()))
#define CHECK_DPDK(ok) ((ok) ? (void)0 : errx(EXIT_FAILURE, "DPDK failed at line %d", __LINE__))

enum {
	ETHER_TYPE_HELLO = 0x88b5, /* one that is set aside for experiments */
	FRAME_ROOM = 4352,	   /* for a path MTU of 4096 */
	/* More than a slot of memif's holds, or payloads are copied: see doc/embedding.md. */
	DATA_ROOM = RTE_PKTMBUF_HEADROOM + FRAME_ROOM + RTE_CACHE_LINE_SIZE,
	MBUFS = 1023,
	SLOTS = 512,
	LENGTH = 64 * 1024,
};

/* All of our own protocol. */
struct __attribute__((packed, aligned(2))) hello {
	struct rte_ether_hdr ethernet;
	uint8_t endpoint[sizeof(struct uroce_endpoint)];
	rte_be64_t address;
	rte_be32_t rkey;
};

struct side {
	uint16_t port_id;
	struct rte_mempool *pool;
	uint8_t *buffer;
	struct uroce_device *device;
	struct uroce_pd *pd;
	struct uroce_mr *mr;
	struct uroce_cq *cq;
	struct uroce_qp *qp;
	bool has_greeted, is_connected;
	uint64_t peer_address;
	uint32_t peer_rkey;
};

/* What any DPDK application does anyway. */
static void
start_port(struct side *side, const char *name, const char *role)
{
	char args[128];

	snprintf(args, sizeof(args), "role=%s,socket=uroce-example-%d,bsize=%d", role, getpid(),
		 FRAME_ROOM);
	CHECK_DPDK(!rte_eal_hotplug_add("vdev", name, args));
	CHECK_DPDK(!rte_eth_dev_get_port_by_name(name, &side->port_id));
	CHECK_DPDK(side->pool =
			   rte_pktmbuf_pool_create(name, MBUFS, 64, 0, DATA_ROOM, SOCKET_ID_ANY));
	CHECK_DPDK(!rte_eth_dev_configure(side->port_id, 1, 1, &(struct rte_eth_conf){ 0 }));
	CHECK_DPDK(
		!rte_eth_rx_queue_setup(side->port_id, 0, SLOTS, SOCKET_ID_ANY, NULL, side->pool));
	CHECK_DPDK(!rte_eth_tx_queue_setup(side->port_id, 0, SLOTS, SOCKET_ID_ANY, NULL));
	CHECK_DPDK(!rte_eth_dev_start(side->port_id));
	CHECK_DPDK(side->buffer = rte_zmalloc(NULL, LENGTH, 0));
}

/* Gets every frame that is not uroce's. It may call uroce, as here to connect. */
static void
on_frames(void *context, uint32_t pipeline, struct rte_mbuf **frames, uint16_t count)
{
	struct side *side = context;

	(void)pipeline;
	for (uint16_t i = 0; i < count; i++) {
		const struct hello *hello = rte_pktmbuf_mtod(frames[i], struct hello *);
		struct uroce_endpoint endpoint;

		if (side->is_connected || frames[i]->data_len < sizeof(*hello) ||
		    hello->ethernet.ether_type != RTE_BE16(ETHER_TYPE_HELLO))
			continue;
		memcpy(&endpoint, hello->endpoint, sizeof(endpoint));
		CHECK(uroce_connect_qp(side->qp, &endpoint) == 0);
		side->peer_address = rte_be_to_cpu_64(hello->address);
		side->peer_rkey = rte_be_to_cpu_32(hello->rkey);
		side->is_connected = true;
	}
	rte_pktmbuf_free_bulk(frames, count);
}

static void
open_uroce(struct side *side, const char *spec, unsigned int access)
{
	const struct uroce_embed_attr attr = {
		.size = sizeof(attr),
		.port_id = side->port_id,
		.queues = &(struct uroce_port_queues){ .pool = side->pool },
		.spec = spec,
		.on_frames = on_frames,
		.context = side,
	};

	CHECK(side->device = uroce_open_port(&attr));
	CHECK(side->pd = uroce_alloc_pd(side->device));
	CHECK(side->mr = uroce_reg_mr(side->pd, side->buffer, LENGTH, access));

	struct uroce_cq_init_attr cq = { .size = sizeof(cq), .cqe = 1 };
	CHECK(side->cq = uroce_create_cq(side->device, &cq));

	struct uroce_qp_init_attr qp = { .size = sizeof(qp), .qp_type = UROCE_QPT_RC };
	qp.send_cq = qp.recv_cq = side->cq;
	qp.cap = (struct uroce_qp_cap){ .max_send_wr = 1, .max_send_sge = 1 };
	CHECK(side->qp = uroce_create_qp(side->pd, &qp));
}

/* The transmit queue is uroce's now, so our frames go through it. Returns whether this one did. */
static bool
greet(struct side *side)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(side->pool);
	struct uroce_endpoint endpoint;

	CHECK_DPDK(frame);
	CHECK(uroce_query_endpoint(side->qp, &endpoint) == 0);

	struct hello *hello = (struct hello *)rte_pktmbuf_append(frame, sizeof(*hello));

	memset(&hello->ethernet.dst_addr, 0xff, RTE_ETHER_ADDR_LEN);
	rte_eth_macaddr_get(side->port_id, &hello->ethernet.src_addr);
	hello->ethernet.ether_type = RTE_BE16(ETHER_TYPE_HELLO);
	memcpy(hello->endpoint, &endpoint, sizeof(endpoint));
	hello->address = rte_cpu_to_be_64((uintptr_t)side->buffer);
	hello->rkey = rte_cpu_to_be_32(uroce_mr_rkey(side->mr));

	const int sent = uroce_send_frames(side->device, 0, &frame, 1);

	CHECK(sent >= 0);
	if (!sent)
		rte_pktmbuf_free(frame);
	return sent;
}

/* One turn of the reactor. */
static void
turn(struct side sides[2])
{
	for (struct side *side = sides; side < sides + 2; side++) {
		CHECK(uroce_poll_pipeline(side->device, 0) >= 0);
		if (!side->has_greeted)
			side->has_greeted = greet(side);
	}
}

static void
write_to_peer(struct side sides[2], struct side *source)
{
	struct uroce_sge sge = { (uintptr_t)source->buffer, LENGTH, uroce_mr_lkey(source->mr) };
	struct uroce_send_wr wr = {
		.opcode = UROCE_WR_RDMA_WRITE,
		.send_flags = UROCE_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.rdma = { source->peer_address, source->peer_rkey },
	};
	struct uroce_wc wc;
	int polled;

	CHECK(uroce_post_send(source->qp, &wr, NULL) == 0);
	while ((polled = uroce_poll_cq(source->cq, 1, &wc)) == 0)
		turn(sides);
	CHECK(polled == 1);
	if (wc.status != UROCE_WC_SUCCESS)
		errx(EXIT_FAILURE, "the WRITE failed: %s", uroce_wc_status_str(wc.status));
}

/* A reactor must not sleep, so it keeps turning while the port has a buffer. */
static void
close_uroce(struct side *side)
{
	int result;

	while ((result = uroce_try_destroy_qp(side->qp)) == -EAGAIN)
		uroce_poll_pipeline(side->device, 0);
	CHECK(result == 0);
	while ((result = uroce_try_dereg_mr(side->mr)) == -EAGAIN)
		uroce_poll_pipeline(side->device, 0);
	CHECK(result == 0);
	CHECK(uroce_destroy_cq(side->cq) == 0);
	CHECK(uroce_dealloc_pd(side->pd) == 0);
	CHECK(uroce_close_device(side->device) == 0);
}

static uint64_t
counter(const struct side *side, const char *name)
{
	uint64_t value;

	CHECK(uroce_read_counter(side->device, name, &value) == 0);
	return value;
}

static size_t
count_threads(void)
{
	glob_t tasks;

	if (glob("/proc/self/task/*", 0, NULL, &tasks))
		errx(EXIT_FAILURE, "cannot list the threads");

	const size_t count = tasks.gl_pathc;

	globfree(&tasks);
	return count;
}

int
main(int argc, char **argv)
{
	char *usual[] = { argv[0],	    "--no-huge",	 "-m128", "--no-pci", "--no-shconf",
			  "--no-telemetry", "--log-level=*:crit" };
	struct side sides[2] = { 0 }, *target = &sides[0], *source = &sides[1];

	CHECK_DPDK((argc > 1 ? rte_eal_init(argc, argv) : rte_eal_init(RTE_DIM(usual), usual)) >=
		   0);
	start_port(target, "net_memif0", "server");
	start_port(source, "net_memif1", "client");
	for (size_t i = 0; i < LENGTH; i++)
		source->buffer[i] = (uint8_t)(i % 251);

	const size_t own_threads = count_threads();

	open_uroce(target, "addr=192.0.2.1/24,mtu=4200",
		   UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE);
	open_uroce(source, "addr=192.0.2.2/24,mtu=4200", 0);
	while (!target->is_connected || !source->is_connected)
		turn(sides);
	write_to_peer(sides, source);
	if (memcmp(target->buffer, source->buffer, LENGTH) != 0)
		errx(EXIT_FAILURE, "the target holds other bytes than were written");

	printf("Frames of our own protocol: %" PRIu64 "\n",
	       counter(target, "rx_passed") + counter(source, "rx_passed"));
	printf("Payloads sent in place from %s: %" PRIu64 ", copied: %" PRIu64 "\n",
	       rte_eal_has_hugepages() ? "hugepages" : "ordinary pages",
	       counter(source, "tx_zero_copy"), counter(source, "tx_copied"));
	printf("Threads that uroce started: %zu\n", count_threads() - own_threads);
	close_uroce(source);
	close_uroce(target);
	printf("Mbufs still out: %u\n",
	       rte_mempool_in_use_count(source->pool) + rte_mempool_in_use_count(target->pool));

	/* The ports are left to the exit: doc/embedding.md says why closing memif is unsafe. */
	return EXIT_SUCCESS;
}
