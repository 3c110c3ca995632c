/* SPDX-License-Identifier: BSD-3-Clause */
/* A queue pair, as the protocol and the pipeline see it. */
#ifndef UROCE_TRANSPORT_QP_H
#define UROCE_TRANSPORT_QP_H

#include "base/wheel.h"
#include "memory/seam.h"
#include "memory/sync.h"
#include "net/path.h"
#include "queue/srq.h"
#include "transport/dcqcn.h"
#include "transport/early.h"
#include "transport/fault.h"
#include "transport/pace.h"
#include "transport/staging.h"
#include "transport/tally.h"
#include "transport/window.h"
#include "wire/packet.h"

#include <uroce/qp.h>

struct uroce_ah {
	struct uroce_pd *pd;
	uint32_t id;
	uint16_t mtu; /* in bytes: the port's when it was made, which a later address may lower */
	uint8_t service_level;
	struct path paths[]; /* by pipeline */
};

/* What the QPs of one pipeline share. */
struct transport {
	struct net *net;
	struct counters *counters;
	struct traffic traffic;

	uint32_t window; /* packets that one QP may have in flight */
	uint32_t budget; /* and all together; a QP with none in flight may always send */
	/* By requester.is_unheard: those that have timed out share a budget apart from the others.
	 */
	uint32_t in_flight[2];
	uint32_t senders[2]; /* QPs that have a part in that */
	/* The link pays by the system call, and a shorter packet rides free behind a longer one. */
	bool spares_acks;
	uint32_t least_probe_ns;
	/* All that QPs have put in the outbox, and the part of it that never meets the wire. */
	uint64_t sent_bytes;
	uint64_t looped_bytes;
	uint64_t stop_bytes; /* a turn ends when `sent_bytes` gets here */
	struct early_pool early_pool;
	struct staging staging;
	struct key_view keys;
	const struct id_table *handles; /* the device's, of struct uroce_ah */
	/* What the pipeline has to pass on after the round, as that takes system calls. */
	struct event_source *events;
	struct event_source *notices; /* of CQs */
	struct failures failures;
	struct syncer syncer;
	/* A notification has a traffic class of its own. By its place in the outbox. */
	struct path cnp_paths[OUTBOX_SIZE];
};

/* For one that is zeroed. Returns 0 or -ENOMEM; transport_free() is due either way. */
int transport_init(struct transport *transport, const struct link *link);
void transport_free(struct transport *transport);
/* After the link's speed has changed. */
void transport_follow_speed(struct transport *transport, const struct link *link);

static inline bool
transport_has_room(const struct transport *transport)
{
	return transport->sent_bytes < transport->stop_bytes;
}

#define UNLIMITED_CREDITS UINT32_MAX

/*
 * Send queue indices run retired <= acked <= sending <= started <= posted. PSNs here keep counting
 * past 24 bits, since one message can span half of their range.
 */
struct requester {
	uint32_t acked;	  /* the oldest request that the peer still has to acknowledge */
	uint32_t sending; /* the request that next_psn lies in */
	uint32_t started; /* those before it have their PSNs */
	uint32_t unacked_psn;
	uint32_t next_psn;
	uint32_t fresh_psn; /* the first that has never been sent */
	uint32_t cut_psn;   /* the end of the last READ piece that the budget cut short */
	uint32_t charged;   /* our part of transport.in_flight */
	uint32_t credits;   /* receives that the peer has free, beyond those in flight */
	uint8_t reads;	    /* requests that await a response, between unacked_psn and next_psn */
	uint8_t retries;    /* since the last progress */
	uint8_t rnr_retries;
	uint8_t unanswered_turns; /* without asking for an ACK, since the peer last sent anything */
	bool is_recovering;	  /* has gone back, so more signs of the same loss are ignored */
	bool is_probing;	  /* has sent a packet without a credit, and waits for its answer */
	bool is_rnr_waiting;
	uint8_t unanswered_probes; /* of qp_probe(), whose ACKs are no strays */
	bool is_unasked;	   /* the last packet in flight has not asked for an ACK */
	bool is_unheard;	   /* has timed out, and had no progress since */
	bool suspects_loss;	   /* has asked what became of the packets before `suspect_psn` */
	bool is_prompted;     /* has gone back on a probe's word, with the timeout still running */
	uint8_t loss_probes;  /* since the last progress */
	uint8_t stale_probes; /* of those unanswered, the ones from before `suspects_loss` */
	uint32_t suspect_psn;
	uint32_t probed_psn; /* the last probe went ahead of it */
	uint64_t timer_ns;   /* the RNR wait's end, the timeout, or NEVER */
	uint64_t probe_ns;   /* when a loss is next suspected, or NEVER */
	struct window window;
	struct early early;
	struct seam_rest held; /* of the READ response before unacked_psn */
	struct seam *seams;
};

enum answer_kind {
	ANSWER_READ,
	ANSWER_ATOMIC,
	/* These are answered with an empty READ response, and become ANSWER_DONE when carried out.
	 */
	ANSWER_DONE,
	ANSWER_SYNC,
	ANSWER_ATOMIC_WRITE,
};

/* A request that gets more than an ACK, kept so that a duplicate gets the same answer. */
struct answer {
	uint32_t first_psn;
	uint32_t packets;
	uint32_t next_psn; /* while owed */
	/* Packed, since the records are half of a QP's memory. */
	unsigned int msn : 24;
	unsigned int kind : 3;
	bool is_owed : 1;
	bool is_fresh : 1;	   /* has never been sent to its end */
	bool is_begun : 1;	   /* since it was last asked for */
	const struct uroce_pd *pd; /* only ever compared */
	struct uroce_sge rest;	   /* what a READ has yet to send; or the range of the others */
	uint64_t value;		   /* an atomic's result, or what an ATOMIC WRITE stores */
};

/* What the next acknowledgement says. Each kind implies those before it. */
enum reply {
	REPLY_NONE,
	REPLY_ACK,
	REPLY_SEQUENCE_NAK,
	REPLY_RNR_NAK,
	REPLY_FATAL_NAK,
};

struct responder {
	uint32_t expected_psn;
	uint32_t unacked_psn; /* the last answer or reply has acknowledged all before it */
	uint32_t staged;      /* its completions in `transport.staging` */
	uint32_t staged_psn;  /* that the newest of them waits for */
	uint32_t msn;
	uint32_t gap_end_psn; /* behind the furthest packet dropped for coming early */
	enum reply reply;
	bool has_naked; /* for expected_psn, so later packets are dropped in silence */

	/* The message that has begun. */
	uint32_t message; /* OP_SEND, OP_WRITE or 0 */
	uint32_t offset;
	struct uroce_sge target; /* of a WRITE */
	struct seam_rest held;
	struct seam *seams;  /* of READ responses */
	uint32_t srq_number; /* XRC */
	/* With an SRQ: room for the receive of a message that has begun. */
	struct recv_wqe *taken;
	bool has_taken;
	bool owes_last_wqe; /* the event, once the flush is done */
	bool has_heard;	    /* from the peer */

	struct answer *answers; /* a ring */
	uint8_t depth;		/* its size: max_dest_rd_atomic, rounded up to a power of two */
	uint8_t oldest;
	uint8_t kept;
	uint8_t owed;
	uint8_t deferred;	     /* of the kinds that are still to be carried out */
	const struct sync_job *sync; /* that the oldest one owed waits for */
	uint8_t settled;	     /* so many, from the oldest on, are known not to be owed */
	struct early early;
};

enum qp_queue {
	QP_IDLE,
	QP_RUNNABLE,
	QP_PARKED, /* until a neighbour is resolved */
};

enum qp_news {
	QP_NEWS_FIRST_REQUEST,
	QP_NEWS_FAULT,
	QP_NEWS_RESET, /* or destroyed; the watcher is forgotten */
};

/*
 * Hears of a QP in the middle of its work, on its pipeline, and so must leave it alone until later.
 * For QP_NEWS_RESET pipeline 0 is held too.
 */
struct qp_watcher {
	void (*hear)(struct qp_watcher *watcher, enum qp_news news);
};

struct uroce_qp {
	/* Constant. */
	struct uroce_device *device;
	struct uroce_pd *pd; /* NULL for an XRC target */
	struct uroce_srq *srq;
	struct uroce_xrcd *xrcd;
	struct transport *transport;
	struct pipeline *pipeline;
	void *context;
	uint32_t qpn;
	enum uroce_qp_type type;
	uint8_t opcode_base; /* enum opcode_transport */
	uint8_t sends_on;    /* ON_RC and so on; 0 if it has no send queue */
	uint8_t gid_index;
	bool is_reliable;
	bool signal_all;
	struct uroce_qp_cap cap;
	/* The pipeline writes, in qp_enter(); posters read. */
	_Atomic enum uroce_qp_state state;
	_Atomic bool can_read; /* max_rd_atomic is not 0 */

	struct wq sq;
	struct wq rq;

	/* Posters set it and the pipeline clears it; see pipeline_ring(). */
	alignas(RTE_CACHE_LINE_SIZE) atomic_bool has_rung;
	/* The pipeline writes: several packets are in flight, and their ACK will bring a round
	 * soon. */
	atomic_bool is_streaming;
	struct uroce_qp *next_rung;

	/* The rest is the pipeline's alone. */
	alignas(RTE_CACHE_LINE_SIZE) struct requester req;
	struct responder resp;
	struct path path;	  /* closed for UD */
	struct key_scope scope;	  /* an XRC target's has the domain of the SRQ at hand */
	struct uroce_srq *source; /* `srq`; for XRC the last one named, which may be gone since */
	uint8_t mtu_shift;
	uint8_t service_level; /* of its path; for UD, of the last datagram's */
	uint8_t migration_bit; /* of the BTH: set unless an alternate path is ready */
	bool is_peer_alive;    /* set by each packet, and cleared by whoever wants to know */
	bool awaits_mbufs;     /* a completion does */
	bool awaits_drain;     /* the application does */
	bool owes_cnp;
	bool owes_probe;	 /* for which the outbox had no room */
	bool awaits_follower;	 /* has moved to another path, and not heard the peer there yet */
	uint64_t paced_until_ns; /* NEVER unless it has something to send then */
	struct tally tally;
	struct meter meter;
	struct dcqcn dcqcn;
	struct pace pace;
	uint64_t notified_ns; /* when its last CNP left */
	struct event_source events;
	struct uroce_qp_attr attr;
	struct qp_watcher *watcher;
	struct path alternate;

	enum fault fault;
	bool is_abandoned;
	bool send_fault_reported;
	bool recv_fault_reported;
	struct refusal refusal; /* behind the fault, if a key is */
	/* The last key to be refused, which need not have failed the QP. */
	enum fault blamed_fault;
	struct refusal blamed;

	enum qp_queue queue;
	bool is_retiring;
	struct qp_list *list; /* that `queue` stands for */
	TAILQ_ENTRY(uroce_qp) in_queue;
	struct timer timer; /* no later than qp_deadline_ns() */
	LIST_ENTRY(uroce_qp) in_retiring;
};

/* After each of the calls below, the pipeline gives the QP a turn and looks at its deadline. */

/* Handles a packet whose ICRC is good. */
void qp_receive(struct uroce_qp *qp, const struct packet *packet, const struct frame *frame);
/* Work has been posted, or the state has changed. */
void qp_wake(struct uroce_qp *qp);
/* The deadline has come. */
void qp_expire(struct uroce_qp *qp);
/* Completes the sends that are finished. Due again while `awaits_mbufs`. */
void qp_retire(struct uroce_qp *qp);
/* A job of the syncer is finished. */
void qp_synced(struct uroce_qp *qp, const struct sync_job *job);
/* Fills the outbox with up to a burst. Returns the queue that the QP belongs in now. */
enum qp_queue qp_transmit(struct uroce_qp *qp);

static inline uint64_t
qp_deadline_ns(const struct uroce_qp *qp)
{
	const uint64_t retry_ns = RTE_MIN(qp->req.timer_ns, qp->req.probe_ns);
	const uint64_t early_ns = RTE_MIN(qp->req.early.due_ns, qp->resp.early.due_ns);
	const uint64_t due_ns = RTE_MIN(retry_ns, early_ns);

	return RTE_MIN(due_ns, qp->paced_until_ns);
}

static inline bool
qp_is_latency_class(const struct uroce_qp *qp)
{
	return qp->service_level >= UROCE_SL_LATENCY;
}

static inline enum uroce_qp_state
qp_state(const struct uroce_qp *qp)
{
	return atomic_load_explicit(&qp->state, memory_order_relaxed);
}

static inline struct failure
qp_failure(const struct uroce_qp *qp)
{
	return (struct failure){ .fault = qp->fault,
				 .refusal = qp->refusal,
				 .qpn = qp->qpn,
				 .has_peer = qp->path.next_hop,
				 .peer_qpn = qp->attr.dest_qp_num,
				 .peer = qp->path.destination };
}

/* The one place where the state changes. `attr`, `path` and `answers` are ready for the new one. */
void qp_enter(struct uroce_qp *qp, enum uroce_qp_state state);
/* Enters ERR, or SQE for a request of an unreliable QP, and flushes. Does nothing in ERR. */
void qp_fail(struct uroce_qp *qp, enum fault fault);
/* Acknowledges what has come, asked or not, into the outbox. Returns true if a packet was added. */
bool qp_send_last_reply(struct uroce_qp *qp);
/* Gives up the answers that are owed. What came before them can still be acknowledged. */
void qp_drop_answers(struct uroce_qp *qp);
/* Asks a reliable peer for an ACK, without its application seeing anything. */
void qp_probe(struct uroce_qp *qp, enum counter counter);
/* Enters ERR without completing anything, then or later: the application is discarding the QP. */
void qp_abandon(struct uroce_qp *qp);
/* Gives the responder a ring of another size, with the newest records that fit. None is owed. */
void qp_move_answers(struct uroce_qp *qp, struct answer *answers, uint8_t size);
/* Takes `attr.path_mig_state` to a state that the application may ask for. */
void qp_set_migration(struct uroce_qp *qp, enum uroce_mig_state state);
/* Whether an mbuf still refers to a request's buffer. */
bool qp_is_pinned(const struct uroce_qp *qp);

#endif
