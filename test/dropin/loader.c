/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Links no RDMA library. `loader LIBRARY STEP...` opens one, and takes these steps with it:
 * `device` opens that; `old` lists those of version 1.0; `words` prints what the helpers say;
 * `main` runs a plugin. Any other is NAME or NAME@VERSION, which is called with the context.
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <string.h>

#define CALL(name, ...) ((__typeof__(name) *)find(#name, "IBVERBS_1.1"))(__VA_ARGS__)

static void *library;
static struct ibv_context *context;

static void *
find(const char *name, const char *version)
{
	void *function = version ? dlvsym(library, name, version) : dlsym(library, name);

	if (!function)
		errx(1, "%s", dlerror());
	return function;
}

static void
open_device(void)
{
	struct ibv_device **(*list)(int *) = find("ibv_get_device_list", NULL);
	struct ibv_device *device = *CALL(ibv_get_device_list, NULL);

	if (!device || device != *list(NULL) || !(context = CALL(ibv_open_device, device)))
		errx(1, "no device");
	puts(device->name);
}

static void
print_words(void)
{
	int (*rate_to_mult)(int) = find("ibv_rate_to_mult", NULL);
	int (*mult_to_rate)(int) = find("mult_to_ibv_rate", NULL);

	for (int i = -1; i <= IBV_EVENT_WQ_FATAL; i++)
		puts(CALL(ibv_event_type_str, i));
	for (int i = -1; i <= IBV_RATE_1200_GBPS; i++) {
		const int mbps = CALL(ibv_rate_to_mbps, i), mult = rate_to_mult(i);

		printf("%s, %s, %s, %d, %d, %d, %d\n", CALL(ibv_node_type_str, i),
		       CALL(ibv_port_state_str, i), CALL(ibv_wc_status_str, i), mbps, mult,
		       CALL(mbps_to_ibv_rate, mbps), mult_to_rate(mult));
	}
}

static void
call(char *step)
{
	const char *name = strsep(&step, "@");
	long (*function)(void *) = find(name, step);

	errno = 0;

	const long result = function(context);

	printf("%ld, %s\n", result, strerrorname_np(errno));
}

static void
count_old_devices(void)
{
	void **(*list)(int *) = find("ibv_get_device_list", "IBVERBS_1.0");
	void (*free_list)(void **) = find("ibv_free_device_list", "IBVERBS_1.0");
	int count = -1;
	void **devices = list(&count);

	printf("%d, %s\n", count, *devices ? "not empty" : "empty");
	free_list(devices);
}

int
main(int argc, char **argv)
{
	library = dlopen(argv[1], RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
	for (int i = 2; i < argc; i++)
		if (!strcmp(argv[i], "device"))
			open_device();
		else if (!strcmp(argv[i], "words"))
			print_words();
		else if (!strcmp(argv[i], "old"))
			count_old_devices();
		else if (!strcmp(argv[i], "main"))
			return ((int (*)(void))find("main", NULL))();
		else
			call(argv[i]);
	return dlclose(library);
}
