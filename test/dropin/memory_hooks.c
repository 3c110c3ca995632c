/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory_hooks.h"

#include <dlfcn.h>
#include <err.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucm/api/ucm.h>

#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(dlopen(library, RTLD_NOW), #name))
#define REQUIRE(condition) ((condition) ? (void)0 : errx(1, "%s", #condition))

void *
libc_own_mmap(void *addr, size_t length, int rights, int flags, int fd, off_t offset)
{
	return FUNCTION("libc.so.6", mmap)(addr, length, rights, flags, fd, offset);
}

int
libc_own_munmap(void *addr, size_t length)
{
	return FUNCTION("libc.so.6", munmap)(addr, length);
}

static void
count_event(ucm_event_type_t type, ucm_event_t *event, void *count)
{
	(void)type, (void)event;
	++*(int *)count;
}

static void
install_ucx(void)
{
	static int events;

	REQUIRE(FUNCTION("libucs.so.0", ucm_set_event_handler)(UCM_EVENT_VM_UNMAPPED, 0,
							       count_event, &events) == UCS_OK);
	events = 0;
	munmap(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	REQUIRE(events);
}

/* A domain of its verbs provider has a registration cache, which starts the hooks. */
static void
install_libfabric(void)
{
	struct fi_info *hints = FUNCTION("libfabric.so.1", fi_dupinfo)(NULL), *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;

	setenv("FI_MR_CACHE_MONITOR", "memhooks", 1);
	hints->mode = ~UINT64_C(0);
	hints->domain_attr->mr_mode =
		FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	hints->fabric_attr->prov_name = strdup("verbs");
	REQUIRE(!FUNCTION("libfabric.so.1", fi_getinfo)(FI_VERSION(1, 17), NULL, NULL, 0, hints,
							&info));
	REQUIRE(!FUNCTION("libfabric.so.1", fi_fabric)(info->fabric_attr, &fabric, NULL));
	REQUIRE(!fi_domain(fabric, info, &domain, NULL));
}

void
install_memory_hooks(const char *library)
{
	const void *code = FUNCTION("libc.so.6", munmap);
	char before[16];

	memcpy(before, code, sizeof(before));
	(strcmp(library, "ucx") == 0 ? install_ucx : install_libfabric)();
	REQUIRE(memcmp(before, code, sizeof(before)) != 0);
}
