/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Tensors there and back over TensorPipe's ibv transport, which is the only one registered.
 * usage: tensorpipe_exchange server|client URL
 */
#include <cstdio>
#include <cstdlib>
#include <future>
#include <numeric>
#include <string>
#include <vector>

#include <tensorpipe/tensorpipe.h>

using namespace tensorpipe;
using Values = std::vector<long>;

/* The longest goes four times round the transport's ring of 2 MiB. */
static const size_t LENGTHS[] = { 1, 1000, 100003, 1 << 20 };

static void
check(const Error &error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", error.what().c_str());
	_Exit(1);
}

/* Gives `start` a callback, and waits for that to be called without an error. */
template <typename Start>
static void
await(Start start)
{
	auto done = std::make_shared<std::promise<void>>();

	start([done](const Error &error) {
		check(error);
		done->set_value();
	});
	done->get_future().wait();
}

static void
send(Pipe &pipe, Values &values)
{
	Message message;

	message.tensors.resize(1);
	message.tensors[0].buffer = CpuBuffer{ values.data() };
	message.tensors[0].length = values.size() * sizeof(long);
	message.tensors[0].targetDevice = Device(kCpuDeviceType, 0);
	await([&](auto done) { pipe.write(message, done); });
}

static Values
receive(Pipe &pipe)
{
	Values values;
	Allocation allocation;

	await([&](auto done) {
		pipe.readDescriptor([&, done](const Error &error, Descriptor descriptor) {
			check(error);
			values.resize(descriptor.tensors.at(0).length / sizeof(long));
			done(error);
		});
	});
	allocation.tensors.push_back({ CpuBuffer{ values.data() } });
	await([&](auto done) { pipe.read(allocation, done); });
	return values;
}

static Values
count_from(long first, size_t length)
{
	Values values(length);

	std::iota(values.begin(), values.end(), first);
	return values;
}

static int
serve(Context &context, const std::string &url)
{
	auto listener = context.listen({ url });
	std::shared_ptr<Pipe> pipe;
	std::promise<void> closed;
	int wrong = 0;

	await([&](auto done) {
		listener->accept([&, done](const Error &error, std::shared_ptr<Pipe> accepted) {
			pipe = accepted;
			done(error);
		});
	});
	for (size_t length : LENGTHS) {
		Values reply = count_from(-3 * length, length);

		wrong += receive(*pipe) != count_from(length, length);
		send(*pipe, reply);
	}
	/* Closing first would drop what is still in the ring. */
	pipe->readDescriptor([&](const Error &, Descriptor) { closed.set_value(); });
	closed.get_future().wait();
	context.join();
	return wrong;
}

static int
ask(Context &context, const std::string &url)
{
	auto pipe = context.connect(url);
	int wrong = 0;

	for (size_t length : LENGTHS) {
		Values request = count_from(length, length);

		send(*pipe, request);
		wrong += receive(*pipe) != count_from(-3 * length, length);
	}
	return wrong;
}

int
main(int, char **argv)
{
	Context context;
	auto ibv = transport::ibv::create();

	if (!ibv->isViable()) {
		fprintf(stderr, "TensorPipe finds no RDMA device\n");
		return 1;
	}
	context.registerTransport(0, "ibv", ibv);
	context.registerChannel(0, "basic", channel::basic::create());
	printf("%d wrong\n", (std::string(argv[1]) == "server" ? serve : ask)(context, argv[2]));
}
