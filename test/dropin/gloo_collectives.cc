/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One rank of Gloo's collectives on its ibverbs transport, which checks every result.
 * usage: gloo_collectives RANK RANKS FOLDER events|polling
 */
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <gloo/allreduce_halving_doubling.h>
#include <gloo/allreduce_ring.h>
#include <gloo/broadcast_one_to_all.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/ibverbs/device.h>

using Context = std::shared_ptr<gloo::Context>;

enum {
	LENGTH = 1 << 17,
	ROUNDS = 3
};

static long values[LENGTH];

/* The algorithm must leave each value at `factor` times what rank 0 began with. */
static long
count_wrong(const Context &context, gloo::Algorithm &algorithm, long factor)
{
	long wrong = 0;

	for (long round = 1; round <= ROUNDS; round++) {
		for (long i = 0; i < LENGTH; i++)
			values[i] = (context->rank + 1) * (i + round);
		algorithm.run();
		for (long i = 0; i < LENGTH; i++)
			wrong += values[i] != factor * (i + round);
	}
	return wrong;
}

/*
 * Gloo's algorithms do not wait for their last sends to complete, yet abort if they are destroyed
 * sooner. A QP completes in order, so one more send to each peer settles them all.
 */
static void
complete_sends(const Context &context)
{
	int slot = context->nextSlot(), sent = 0, received;

	for (int peer = 0; peer < context->size; peer++) {
		if (peer == context->rank)
			continue;
		auto &pair = context->getPair(peer);
		auto inbox = pair->createRecvBuffer(slot, &received, sizeof(received));
		auto outbox = pair->createSendBuffer(slot, &sent, sizeof(sent));

		outbox->send();
		outbox->waitSend();
		inbox->waitRecv();
	}
}

static long
run_collectives(const Context &context)
{
	long sum = context->size * (context->size + 1) / 2;
	gloo::AllreduceRing<long> ring(context, { values }, LENGTH);
	gloo::AllreduceHalvingDoubling<long> halving(context, { values }, LENGTH);
	gloo::BroadcastOneToAll<long> broadcast(context, { values }, LENGTH);
	long wrong = count_wrong(context, ring, sum);

	wrong += count_wrong(context, halving, sum);
	wrong += count_wrong(context, broadcast, 1);
	complete_sends(context);
	return wrong;
}

int
main(int, char **argv)
{
	bool polls = std::string(argv[4]) == "polling";
	auto device = gloo::transport::ibverbs::CreateDevice({ "uroce0", 1, 0 });
	auto context = std::make_shared<gloo::rendezvous::Context>(atoi(argv[1]), atoi(argv[2]));
	gloo::rendezvous::FileStore store(argv[3]);

	context->connectFullMesh(store, device);
	for (int peer = 0; polls && peer < context->size; peer++)
		if (peer != context->rank)
			context->getPair(peer)->setSync(true, true);
	printf("%ld wrong\n", run_collectives(context));
	/* Gloo would destroy each pair without waiting for its event thread to let go of it. */
	if (!polls)
		exit(0);
}
