/* SPDX-License-Identifier: BSD-3-Clause */
#include "host.h"

#include <rte_eth_ring.h>

struct host near, far;

static struct host *
nic_of(uint16_t port_id)
{
	struct host *host = port_id == near.port_id ? &near : &far;

	return host->port_id == port_id && host->is_nic ? host : NULL;
}

struct rte_mbuf *
take_frame(struct rte_ring *ring)
{
	void *frame;

	return rte_ring_dequeue(ring, &frame) ? NULL : frame;
}

static void
empty(struct rte_ring *ring)
{
	while (!rte_ring_empty(ring))
		rte_pktmbuf_free(take_frame(ring));
}

int
rte_eth_rx_queue_info_get(uint16_t port_id, UNUSED uint16_t queue_id,
			  struct rte_eth_rxq_info *qinfo)
{
	if (!nic_of(port_id))
		return -ENOTSUP;
	*qinfo = nic_of(port_id)->rx_info;
	return 0;
}

int
rte_eth_tx_queue_info_get(uint16_t port_id, UNUSED uint16_t queue_id,
			  struct rte_eth_txq_info *qinfo)
{
	if (!nic_of(port_id))
		return -ENOTSUP;
	*qinfo = nic_of(port_id)->tx_info;
	return 0;
}

int
rte_eth_tx_done_cleanup(uint16_t port_id, uint16_t queue_id, UNUSED uint32_t free_cnt)
{
	const struct host *host = nic_of(port_id);

	if (!host || host->lacks_cleanup)
		return -ENOTSUP;
	if (queue_id == HOST_QUEUE)
		empty(host->sent);
	return 0;
}

static void
keep_frames(void *context, uint32_t pipeline, struct rte_mbuf **frames, uint16_t count)
{
	const struct host *host = context;

	assert_true(!pipeline || pipeline < host->attr.pipelines);
	assert_int_equal(rte_ring_enqueue_bulk(host->passed, (void **)frames, count, NULL), count);
}

static void
set_defaults(struct host *host)
{
	host->is_nic = host->lacks_cleanup = host->is_stalled = false;
	host->queues = (struct uroce_port_queues){ HOST_QUEUE, HOST_QUEUE, .pool = host->pool };
	host->attr = (struct uroce_embed_attr){
		.size = sizeof(host->attr),
		.port_id = host->port_id,
		.queues = &host->queues,
		.spec = host == &near ? "addr=192.0.2.1/24,addr=2001:db8::1/64"
				      : "addr=192.0.2.2/24,addr=2001:db8::2/64",
		.on_frames = keep_frames,
		.context = host,
	};
}

static struct rte_ring *
new_ring(void)
{
	static unsigned int serial;
	char name[16];

	snprintf(name, sizeof(name), "ring%u", serial++);
	return rte_ring_create(name, 256, SOCKET_ID_ANY, 0);
}

static void
start(struct host *host, const char *name)
{
	host->pool = rte_pktmbuf_pool_create(name, HOST_MBUFS, 32, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
					     SOCKET_ID_ANY);
	host->sent = new_ring();
	host->passed = new_ring();
	for (int queue = 0; queue < HOST_QUEUES; queue++) {
		host->rx[queue] = new_ring();
		host->tx[queue] = new_ring();
	}

	const uint16_t id =
		rte_eth_from_rings(name, host->rx, HOST_QUEUES, host->tx, HOST_QUEUES, 0);
	int error =
		rte_eth_dev_configure(id, HOST_QUEUES, HOST_QUEUES, &(struct rte_eth_conf){ 0 });

	for (int queue = 0; queue < HOST_QUEUES; queue++)
		error |= rte_eth_rx_queue_setup(id, queue, 256, 0, NULL, host->pool) |
			 rte_eth_tx_queue_setup(id, queue, 256, 0, NULL);
	error |= rte_eth_dev_mac_addr_add(id, &(struct rte_ether_addr){ { 2, [5] = id + 1 } }, 0);
	assert_int_equal(error | rte_eth_dev_start(id), 0);
	host->port_id = id;
	set_defaults(host);
}

int
hosts_start(UNUSED void **state)
{
	char *words[] = { "test",	    "--no-huge",	 "-m64", "--no-pci", "--no-shconf",
			  "--no-telemetry", "--log-level=*:crit" };

	assert_true(rte_eal_init(RTE_DIM(words), words) >= 0);
	start(&near, "near");
	start(&far, "far");
	return 0;
}

static unsigned int
reset(struct host *host)
{
	if (host->device)
		host_close(host);
	empty(host->rx[HOST_QUEUE]);
	empty(host->tx[HOST_QUEUE]);
	empty(host->sent);
	empty(host->passed);
	set_defaults(host);
	return rte_mempool_in_use_count(host->pool);
}

int
hosts_reset(UNUSED void **state)
{
	assert_int_equal(reset(&near) + reset(&far), 0);
	return 0;
}

void
host_pose_as_nic(struct host *host)
{
	host->is_nic = true;
	host->rx_info = (struct rte_eth_rxq_info){ .mp = host->pool, .nb_desc = 256 };
	host->tx_info =
		(struct rte_eth_txq_info){ .conf = { .offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
						     .tx_rs_thresh = 1 } };
}

void
host_take_port(struct host *host, uint16_t id)
{
	assert_false(rte_eth_dev_configure(id, 1, 1, &(struct rte_eth_conf){ 0 }) ||
		     rte_eth_rx_queue_setup(id, 0, 256, 0, NULL, host->pool) ||
		     rte_eth_tx_queue_setup(id, 0, 256, 0, NULL) || rte_eth_dev_start(id));
	host->attr.port_id = id;
	host->queues.rx_queue = host->queues.tx_queue = 0;
}

static void
adopt(struct host *host, struct uroce_device *device)
{
	host->device = device;
	if (!host->device)
		fail_msg("%s", uroce_last_error());
	host->pd = uroce_alloc_pd(host->device);
	host->cq = uroce_create_cq(host->device,
				   &(struct uroce_cq_init_attr){
					   .size = sizeof(struct uroce_cq_init_attr), .cqe = 4 });
	host->qp = NULL;
}

void
host_open(struct host *host)
{
	adopt(host, uroce_open_port(&host->attr));
}

void
host_open_spec(struct host *host, const char *spec)
{
	adopt(host, uroce_open_device(spec, NULL));
}

void
host_close(struct host *host)
{
	if (host->qp)
		assert_int_equal(uroce_try_destroy_qp(host->qp), 0);
	assert_int_equal(uroce_destroy_cq(host->cq), 0);
	assert_int_equal(uroce_dealloc_pd(host->pd), 0);
	assert_int_equal(uroce_close_device(host->device), 0);
	host->device = NULL;
}

uint64_t
host_counter(const struct host *host, const char *name)
{
	uint64_t value;

	assert_int_equal(uroce_read_counter(host->device, name, &value), 0);
	return value;
}

struct rte_mbuf *
host_frame(const struct host *host, const void *bytes, uint16_t length)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(host->pool);

	memcpy(rte_pktmbuf_append(frame, length), bytes, length);
	return frame;
}

static struct uroce_endpoint
add_qp(struct host *host, uint8_t gid_index)
{
	struct uroce_endpoint endpoint;
	const struct uroce_qp_init_attr attr = { .size = sizeof(attr),
						 .qp_type = UROCE_QPT_RC,
						 .send_cq = host->cq,
						 .recv_cq = host->cq,
						 .gid_index = gid_index,
						 .cap = { .max_send_wr = 1, .max_send_sge = 1 } };

	host->qp = uroce_create_qp(host->pd, &attr);
	assert_int_equal(uroce_query_endpoint(host->qp, &endpoint), 0);
	return endpoint;
}

void
hosts_join(uint8_t gid_index)
{
	const struct uroce_endpoint near_end = add_qp(&near, gid_index);
	const struct uroce_endpoint far_end = add_qp(&far, gid_index);

	assert_int_equal(uroce_connect_qp(near.qp, &far_end), 0);
	assert_int_equal(uroce_connect_qp(far.qp, &near_end), 0);
}

void
hosts_connect(uint8_t gid_index)
{
	host_open(&near);
	host_open(&far);
	hosts_join(gid_index);
}

static struct rte_mbuf *
read_frame(const struct rte_mbuf *frame, const struct host *to)
{
	uint8_t bytes[RTE_MBUF_DEFAULT_DATAROOM];

	for (const struct rte_mbuf *part = frame; part; part = part->next) {
		const uint8_t *data = rte_pktmbuf_mtod(part, uint8_t *);
		const struct rte_memseg *page = rte_mem_virt2memseg(data, NULL);

		if (RTE_MBUF_HAS_EXTBUF(part))
			assert_int_equal(rte_pktmbuf_iova(part),
					 page->iova + (data - (uint8_t *)page->addr));
	}
	return host_frame(to, rte_pktmbuf_read(frame, 0, frame->pkt_len, bytes), frame->pkt_len);
}

static int
poll_and_carry(struct host *from, struct host *to)
{
	int moved = from->device ? uroce_poll_pipeline(from->device, 0) : 0;

	for (struct rte_mbuf *frame;
	     !from->is_stalled && (frame = take_frame(from->tx[HOST_QUEUE])); moved++) {
		assert_int_equal(rte_ring_enqueue(to->rx[HOST_QUEUE], read_frame(frame, to)), 0);
		assert_int_equal(rte_ring_enqueue(from->sent, frame), 0);
		if (!from->is_nic)
			empty(from->sent);
	}
	return moved;
}

/* A round may only make a QP ready for the next. */
void
hosts_settle(void)
{
	for (int idle = 0; idle < 3;)
		idle = poll_and_carry(&near, &far) + poll_and_carry(&far, &near) ? 0 : idle + 1;
}
