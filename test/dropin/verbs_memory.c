/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Registered memory that goes away, in every way that libc offers. An argument names a library
 * whose memory hooks are to be installed first; or it is `tcmalloc`, and the ways are left out.
 */
#include "memory_hooks.h"
#include "verbs_rig.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

enum {
	SIZE = 1 << 20,
	SECRET = 0xfd,
	RW = PROT_READ | PROT_WRITE,
	ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS,
};

static uint8_t *memory;
static int file;
/* The first whole page of its second half, which every way takes away. */
static uint8_t *page;

static void
map_private(void)
{
	memory = mmap(NULL, SIZE, RW, ANONYMOUS, -1, 0);
}

static void
map_file(void)
{
	file = memfd_create("region", 0);
	assert_int_equal(ftruncate(file, SIZE), 0);
	memory = mmap(NULL, SIZE, RW, MAP_SHARED, file, 0);
}

static void
attach(void)
{
	const int id = shmget(IPC_PRIVATE, SIZE, S_IRUSR | S_IWUSR);

	memory = shmat(id, NULL, 0);
	shmctl(id, IPC_RMID, NULL);
}

/* Too large for the room that any heap here has to spare. */
static void
allocate_mapped(void)
{
	mallopt(M_MMAP_THRESHOLD, SIZE);
	memory = malloc((size_t)64 * SIZE);
}

/* At its top, with room below for what registration allocates. */
static void
allocate_in_heap(void)
{
	mallopt(M_MMAP_THRESHOLD, 32 * SIZE);
	mallopt(M_TRIM_THRESHOLD, SIZE / 8);

	void *room = malloc(SIZE / 4);

	memory = malloc((size_t)16 * SIZE);
	free(room);
}

static void
move_break(void)
{
	memory = sbrk(SIZE);
}

/* A new mapping that no wrapper of libc's sees: syscall() is one that could be stood in for. */
static void
replace_unseen(void)
{
	assert_ptr_equal(libc_own_mmap(page, getpagesize(), RW, ANONYMOUS | MAP_FIXED, -1, 0),
			 page);
}

static void
unmap(void)
{
	assert_int_equal(munmap(memory, SIZE), 0);
}

static void
unmap_by_syscall(void)
{
	assert_int_equal(syscall(SYS_munmap, page, 1), 0);
}

static void
map_over(void)
{
	assert_ptr_equal(mmap(page, 1, RW, ANONYMOUS | MAP_FIXED, -1, 0), page);
}

static void
unmap_unseen_and_map(void)
{
	assert_int_equal(libc_own_munmap(page, 1), 0);
	assert_ptr_equal(mmap(page, 1, RW, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0), page);
}

static void
move_away(void)
{
	assert_ptr_not_equal(mremap(memory, SIZE - getpagesize(), (size_t)2 * SIZE, MREMAP_MAYMOVE),
			     memory);
}

static void
move_over(void)
{
	void *other = mmap(NULL, SIZE, RW, ANONYMOUS, -1, 0);

	assert_ptr_equal(mremap(other, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, memory), memory);
}

static void
shrink(void)
{
	assert_ptr_equal(mremap(memory, SIZE, SIZE / 2, 0), memory);
}

static void
drop_pages(void)
{
	assert_int_equal(madvise(memory, SIZE, MADV_DONTNEED), 0);
}

static void
remove_pages(void)
{
	assert_int_equal(madvise(memory, SIZE, MADV_REMOVE), 0);
}

static void
protect(void)
{
	assert_int_equal(mprotect(memory, SIZE, PROT_NONE), 0);
}

static void
cut_file(void)
{
	assert_int_equal(ftruncate(file, SIZE / 2), 0);
}

static void
cut_file_and_extend(void)
{
	cut_file();
	assert_int_equal(ftruncate(file, SIZE), 0);
}

static void
have_file_cut(void)
{
	if (!fork())
		_exit(ftruncate(file, 0));
	wait(NULL);
}

static void
punch_file(void)
{
	assert_int_equal(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 1, SIZE), 0);
}

static void
detach(void)
{
	assert_int_equal(shmdt(memory), 0);
}

static void
release(void)
{
	free(memory);
}

static void
release_and_allocate(void)
{
	free(memory);
	assert_true((uint8_t *)sbrk(0) < page);
	memory = malloc((size_t)16 * SIZE);
	assert_in_range(page - memory, 0, SIZE);
}

static void
grow_block(void)
{
	memory = realloc(memory, (size_t)128 * SIZE);
}

static void
shrink_block(void)
{
	memory = realloc(memory, SIZE / 4);
}

static void
lower_break(void)
{
	sbrk(-SIZE);
	assert_ptr_equal(sbrk(SIZE), memory);
}

/* What lies at `page` afterwards. */
enum sequel {
	NOTHING,
	NEW_MEMORY,
	HOLE, /* which the test fills */
};

static const struct way {
	const char *name;
	void (*get)(void), (*lose)(void);
	enum sequel sequel;
} ways[] = {
#define WAY(get, lose, sequel) \
	{ \
#lose " after " #get, get, lose, sequel \
	}
	WAY(allocate_in_heap, release_and_allocate, NEW_MEMORY),
	WAY(move_break, lower_break, NEW_MEMORY),
	WAY(map_private, unmap, NOTHING),
	WAY(map_private, unmap, HOLE),
	WAY(map_file, unmap, HOLE),
	WAY(map_private, unmap_by_syscall, HOLE),
	WAY(map_private, map_over, NEW_MEMORY),
	WAY(map_private, unmap_unseen_and_map, NEW_MEMORY),
	WAY(map_private, move_away, HOLE),
	WAY(map_private, move_over, NEW_MEMORY),
	WAY(map_private, shrink, HOLE),
	WAY(map_private, drop_pages, NEW_MEMORY),
	WAY(map_file, remove_pages, NEW_MEMORY),
	WAY(map_private, protect, NOTHING),
	WAY(map_file, cut_file, NOTHING),
	WAY(map_file, cut_file_and_extend, NEW_MEMORY),
	WAY(map_file, have_file_cut, NOTHING),
	WAY(map_file, punch_file, NEW_MEMORY),
	WAY(attach, detach, HOLE),
	WAY(allocate_mapped, release, NOTHING),
	WAY(allocate_mapped, release, HOLE),
	WAY(allocate_mapped, grow_block, HOLE),
	WAY(allocate_mapped, shrink_block, HOLE),
};

static const struct access {
	enum ibv_wr_opcode opcode;
	enum ibv_wc_status status; /* LOC_PROT_ERR if the memory is the requester's */
} accesses[] = {
	{ IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_RDMA_READ, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_SEND, IBV_WC_REM_OP_ERR },
	{ IBV_WR_RDMA_WRITE, IBV_WC_LOC_PROT_ERR },
	{ IBV_WR_RDMA_READ, IBV_WC_LOC_PROT_ERR },
};
static const struct access *const remote_write = accesses;

/* Touches the word at `addr`. */
static void
try_access(const struct access *access, const struct ibv_mr *mr, void *addr,
	   enum ibv_wc_status status)
{
	const bool is_local = access->status == IBV_WC_LOC_PROT_ERR;
	struct ibv_sge lost = { (uintptr_t)addr, sizeof(uint64_t), mr->lkey };
	struct ibv_sge own = is_local ? lost : word_of(&left, 0);
	struct ibv_send_wr wr = write_with(right.mr->rkey), *bad;
	struct ibv_recv_wr receive = { .sg_list = &lost, .num_sge = 1 }, *bad_receive;

	wr.opcode = access->opcode;
	wr.sg_list = &own;
	wr.num_sge = 1;
	wr.send_flags = IBV_SEND_SIGNALED;
	if (!is_local)
		wr.wr.rdma.remote_addr = lost.addr;
	if (access->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr.wr.atomic.compare_add = 1;
		wr.wr.atomic.rkey = mr->rkey;
	} else if (!is_local) {
		wr.wr.rdma.rkey = mr->rkey;
	}
	if (access->opcode == IBV_WR_SEND)
		assert_int_equal(ibv_post_recv(right.qp, &receive, &bad_receive), 0);
	assert_int_equal(ibv_post_send(left.qp, &wr, &bad), 0);
	await_completion(left.cq, status);
}

static void
reconnect(void)
{
	move_qp(left.qp, IBV_QPS_RESET);
	move_qp(right.qp, IBV_QPS_RESET);
	connect_qp(left.qp, right.qp->qp_num);
	connect_qp(right.qp, left.qp->qp_num);
}

static struct ibv_mr *
register_at(const struct end *end, void *addr, size_t length, int more_rights)
{
	struct ibv_mr *mr = ibv_reg_mr(end->pd, addr, length, ALL_RIGHTS | more_rights);

	assert_non_null(mr);
	return mr;
}

static void
lost_memory_is_neither_changed_nor_shown(void **state)
{
	const struct way *way = *state;
	const uint64_t secret = UINT64_MAX / UINT8_MAX * SECRET;
	struct ibv_mr *mrs[2];

	way->get();
	page = memory + SIZE / 2 + -(uintptr_t)memory % getpagesize();
	for (int i = 0; i < 2; i++)
		mrs[i] = register_at(i ? &left : &right, memory, SIZE, 0);
	try_access(remote_write, mrs[0], page, IBV_WC_SUCCESS);
	way->lose();
	if (way->sequel == HOLE)
		replace_unseen();
	if (way->sequel)
		memset(page, SECRET, sizeof(secret));
	for (const struct access *access = accesses; access < accesses + COUNT(accesses);
	     access++) {
		try_access(access, mrs[access->status == IBV_WC_LOC_PROT_ERR], page,
			   access->status);
		assert_true(!way->sequel || *(uint64_t *)page == secret);
		assert_true(left.memory[0] != secret && right.memory[0] != secret);
		reconnect();
	}
}

static void
expect_served(const struct ibv_mr *mr, uint8_t *addr)
{
	left.memory[0]++;
	try_access(remote_write, mr, addr, IBV_WC_SUCCESS);
	assert_memory_equal(addr, left.memory, sizeof(*left.memory));
}

static void
pages_that_an_adapter_would_keep_still_serve(void **state)
{
	const size_t step = getpagesize();

	(void)state;
	map_file();

	const struct ibv_mr *mr = register_at(&right, memory, SIZE, 0);

	drop_pages();
	assert_int_equal(munmap(memory + 1, step), -1);
	assert_int_equal(ftruncate(file, SIZE - step + 1), 0);
	assert_int_equal(mprotect(memory, step, PROT_NONE), 0);
	assert_int_equal(mprotect(memory, step, RW), 0);
	assert_int_equal(munmap(memory + step, step), 0);
	assert_ptr_equal(mremap(memory, step, 2 * step, MREMAP_MAYMOVE), memory);
	expect_served(mr, memory);
	expect_served(mr, memory + 2 * step);
	expect_served(mr, memory + SIZE - step);
}

/* A registration cache keeps its entry until the pages go. */
static void
block_that_is_freed_and_allocated_again_still_serves(void **state)
{
	uint8_t *block = malloc(200);
	const struct ibv_mr *mr = register_at(&right, block, 200, 0);

	(void)state;
	free(malloc(200));
	expect_served(mr, block);
	free(block);
	block = malloc(200);
	assert_ptr_equal(block, mr->addr);
	expect_served(mr, block);
	free(block);
}

static void
thread_that_blocks_faults_survives_and_keeps_its_mask(void **state)
{
	sigset_t all, before, after;

	(void)state;
	map_private();

	const struct ibv_mr *mr = register_at(&right, memory, SIZE, 0);

	protect();
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	try_access(remote_write, mr, memory, IBV_WC_REM_ACCESS_ERR);
	sigprocmask(SIG_SETMASK, &before, &after);
	assert_true(sigismember(&after, SIGSEGV) && sigismember(&after, SIGBUS));
}

static volatile sig_atomic_t own_faults;

static void
mend_fault(int number, siginfo_t *info, void *context)
{
	sigset_t blocked;

	(void)context;
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	own_faults += info->si_addr == memory && sigismember(&blocked, SIGUSR1);
	if (number == SIGSEGV ? mprotect(memory, SIZE, RW) : ftruncate(file, SIZE))
		abort();
}

static void
handlers_get_the_programs_faults_and_none_of_ours(void **state)
{
	struct sigaction action = { .sa_sigaction = mend_fault, .sa_flags = SA_SIGINFO }, seen;

	(void)state;
	sigaddset(&action.sa_mask, SIGUSR1);
	for (int i = 0; i < 2; i++) {
		const int number = i ? SIGBUS : SIGSEGV;

		map_file();

		const struct ibv_mr *mr = register_at(&right, memory, SIZE, 0);

		assert_int_equal(sigaction(number, &action, NULL), 0);
		assert_int_equal(sigaction(number, NULL, &seen), 0);
		assert_ptr_equal(seen.sa_sigaction, mend_fault);
		(i ? have_file_cut : protect)();
		try_access(remote_write, mr, memory, IBV_WC_REM_ACCESS_ERR);
		assert_int_equal(own_faults, i);
		*(volatile uint8_t *)memory = 1;
		assert_int_equal(own_faults, i + 1);
		reconnect();
	}
}

static void
unmap_and_leave(int number)
{
	(void)number;
	_exit(munmap(memory, SIZE)); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do */
}

/* The child's handler runs within its own access to the region, sooner or later. */
static void
signal_handler_may_unmap_a_region(void **state)
{
	for (int i = 0; i < 20; i++) {
		int status;

		if (!fork()) {
			rig_setup(state);
			map_private();

			const struct ibv_mr *mr = register_at(&right, memory, SIZE, 0);
			struct ibv_sge all = { (uintptr_t)memory, SIZE / 2,
					       register_at(&left, memory, SIZE, 0)->lkey };
			struct ibv_send_wr *bad,
				wr = { .sg_list = &all,
				       .num_sge = 1,
				       .opcode = IBV_WR_RDMA_WRITE,
				       .send_flags = IBV_SEND_SIGNALED,
				       .wr.rdma = { all.addr + SIZE / 2, mr->rkey } };

			signal(SIGVTALRM, unmap_and_leave);
			setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 1000 },
				  NULL);
			alarm(20);
			while (!ibv_post_send(left.qp, &wr, &bad))
				while (!ibv_poll_cq(left.cq, 1, &(struct ibv_wc){ 0 }))
					;
			abort();
		}
		wait(&status);
		assert_int_equal(status, 0);
	}
}

static void
do_nothing(int number)
{
	(void)number;
}

/* Returns the signal that ends a child which sets a handler, and then faults or is sent SIGSEGV. */
static int
fate_of(sighandler_t (*set)(int, sighandler_t), sighandler_t handler, bool faults)
{
	int status;

	if (!fork()) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		alarm(20);
		set(SIGSEGV, handler);
		_exit(faults ? *(volatile uint8_t *)memory : raise(SIGSEGV));
	}
	wait(&status);
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void
own_fault_ends_the_program_as_it_would_have(void **state)
{
	(void)state;
	map_private();
	protect();
	assert_int_equal(fate_of(signal, SIG_DFL, true), SIGSEGV);
	assert_int_equal(fate_of(signal, SIG_DFL, false), SIGSEGV);
	assert_int_equal(fate_of(signal, SIG_IGN, true), SIGSEGV);
	assert_int_equal(fate_of(signal, SIG_IGN, false), 0);
	assert_int_equal(fate_of(signal, do_nothing, false), 0);
	assert_int_equal(fate_of(sysv_signal, do_nothing, true), SIGSEGV);
}

static void
sparse_terabyte_registers_on_demand_and_stays_sparse(void **state)
{
	const size_t size = (size_t)1 << 40;
	FILE *sparse = tmpfile();
	struct ibv_device_attr_ex device;
	struct stat status;

	(void)state;
	assert_int_equal(ibv_query_device_ex(right.context, NULL, &device), 0);
	assert_true(device.odp_caps.general_caps & IBV_ODP_SUPPORT);
	assert_int_equal(ftruncate(fileno(sparse), (off_t)size), 0);
	memory = mmap(NULL, size, RW, MAP_SHARED, fileno(sparse), 0);

	const struct ibv_mr *mr = register_at(&right, memory, size, IBV_ACCESS_ON_DEMAND);
	struct ibv_sge range = { (uintptr_t)memory + size / 4, 1, mr->lkey };

	assert_int_equal(ibv_advise_mr(right.pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &range, 1), 0);
	assert_int_equal(ibv_advise_mr(left.pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &range, 1),
			 EFAULT);
	fstat(fileno(sparse), &status);
	assert_in_range(status.st_blocks, 0,
			getpagesize() / 512); /* tmpfs fills a hole that is read */
	expect_served(mr, memory + size - sizeof(uint64_t));
	munmap(memory, size);
	fclose(sparse);
}

static void
implicit_region_is_whatever_is_mapped(void **state)
{
	const struct ibv_mr *mr = register_at(&right, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND);
	void *const nowhere[] = { NULL, (void *)((uintptr_t)1 << 62), (void *)(UINTPTR_MAX - 15) };

	(void)state;
	map_private();
	expect_served(mr, memory);
	for (size_t i = 0; i < COUNT(nowhere); i++) {
		try_access(remote_write, mr, nowhere[i], IBV_WC_REM_ACCESS_ERR);
		reconnect();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest others[] = {
		RIG_TEST(pages_that_an_adapter_would_keep_still_serve),
		RIG_TEST(block_that_is_freed_and_allocated_again_still_serves),
		RIG_TEST(thread_that_blocks_faults_survives_and_keeps_its_mask),
		RIG_TEST(handlers_get_the_programs_faults_and_none_of_ours),
		cmocka_unit_test(signal_handler_may_unmap_a_region),
		RIG_TEST(own_fault_ends_the_program_as_it_would_have),
		RIG_TEST(sparse_terabyte_registers_on_demand_and_stays_sparse),
		RIG_TEST(implicit_region_is_whatever_is_mapped),
	};
	struct CMUnitTest losses[COUNT(ways)];

	if (argc > 1 && strcmp(argv[1], "tcmalloc") == 0)
		return cmocka_run_group_tests(others, NULL, NULL);
	if (argc > 1)
		install_memory_hooks(argv[1]);
	/* UCX 1.13's own hook loses the target of an mremap(). */
	if (argc > 1 && strcmp(argv[1], "ucx") == 0)
		cmocka_set_skip_filter("move_over *");
	for (size_t i = 0; i < COUNT(ways); i++)
		losses[i] =
			(struct CMUnitTest){ ways[i].name, lost_memory_is_neither_changed_nor_shown,
					     rig_setup, rig_teardown, (void *)&ways[i] };
	return cmocka_run_group_tests(losses, NULL, NULL) +
	       cmocka_run_group_tests(others, NULL, NULL);
}
