/* SPDX-License-Identifier: BSD-3-Clause */
/* Most of each page is zero, so fields are set by offset, under the specification's names. */
#include "pages.h"

#include "controller.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum identify_structure {
	IDENTIFY_NAMESPACE = 0x00,
	IDENTIFY_CONTROLLER = 0x01,
	IDENTIFY_ACTIVE_NAMESPACES = 0x02,
	IDENTIFY_DESCRIPTORS = 0x03,
	/* From NVMe 2.0. Linux asks whatever the version, and logs a refusal as an error. */
	IDENTIFY_COMMAND_SET_CONTROLLER = 0x06,
};

enum log_page {
	LOG_ERRORS = 0x01,
	LOG_HEALTH = 0x02,
	LOG_FIRMWARE = 0x03,
	LOG_DISCOVERY = 0x70,
};

enum {
	ERROR_ENTRY_BYTES = 64,
	SMALL_LOG_BYTES = 512,
	/* Of the header, and of each entry. */
	DISCOVERY_RECORD_BYTES = 1024,
	LARGEST_LOG_BYTES = 2 * DISCOVERY_RECORD_BYTES,
};

static void
put(uint8_t *field, size_t bytes, uint64_t value)
{
	value = htole64(value);
	memcpy(field, &value, bytes);
}

static void
put_padded(uint8_t *field, size_t bytes, const char *text)
{
	memset(field, ' ', bytes);
	memcpy(field, text, strnlen(text, bytes));
}

static void
put_nqn(uint8_t *field, const char *nqn)
{
	memcpy(field, nqn, strlen(nqn) + 1);
}

static void
describe_any_controller(uint8_t *page, const struct controller *controller)
{
	const struct subsystem *subsystem = &controller->target->subsystem;

	put_padded(page + 4, NVME_SERIAL_BYTES, subsystem->serial); /* SN */
	put_padded(page + 24, 40, "uroce-nvmf");		    /* MN */
	put_padded(page + 64, 8, uroce_version());		    /* FR */
	put(page + 77, 1, MAX_TRANSFER_SHIFT - 12);		    /* MDTS, in pages of 4 KiB */
	put(page + 78, 2, controller->id);			    /* CNTLID */
	put(page + 80, 4, NVME_VERSION);			    /* VER */
	put(page + 111, 1, controller->is_discovery ? 2 : 1);	    /* CNTRLTYPE */
	put(page + 259, 1, MAX_ASYNC_EVENTS - 1);		    /* AERL */
	put(page + 261, 1, 1 << 2);				    /* LPA: logs take an offset */
	put(page + 320, 2, 1);					    /* KAS, in 100 ms */
	put(page + 514, 2, MAX_QUEUE_ENTRIES);			    /* MAXCMD */
	put(page + 536, 4, 1 << 0 | 1 << 2 | 1 << 20); /* SGLS: any alignment, keys, offsets */
	put_nqn(page + 768,
		controller->is_discovery ? NVME_DISCOVERY_NQN : subsystem->options->nqn);
}

static void
describe_io_controller(uint8_t *page, const struct subsystem *subsystem)
{
	put(page + 76, 1, 1 << 0 | 1 << 1);  /* CMIC: several ports and controllers */
	put(page + 96, 4, 1 << 0 | 1 << 6);  /* CTRATT: long host IDs, traffic as keep-alive */
	put(page + 258, 1, 3);		     /* ACL */
	put(page + 260, 1, 1 << 0 | 1 << 1); /* FRMW: one slot, read-only */
	put(page + 512, 1, 0x66);	     /* SQES: 64 bytes */
	put(page + 513, 1, 0x44);	     /* CQES: 16 bytes */
	put(page + 516, 4, subsystem->store_count); /* NN */
	put(page + 520, 2, 1 << 3);		    /* ONCS: Write Zeroes */
	put(page + 525, 1, 1 << 0 | 3 << 1);	 /* VWC: a cache, and a flush of all namespaces */
	put(page + 1792, 4, RECEIVE_BYTES / 16); /* IOCCSZ */
	put(page + 1796, 4, sizeof(struct nvme_completion) / 16); /* IORCSZ */
	put(page + 1803, 1, 1);					  /* MSDBD */
}

static void
describe_namespace(uint8_t *page, const struct store *store, uint32_t block_shift)
{
	put(page + 0, 8, store->bytes >> block_shift);	/* NSZE */
	put(page + 8, 8, store->bytes >> block_shift);	/* NCAP */
	put(page + 16, 8, store->bytes >> block_shift); /* NUSE */
	put(page + 30, 1, 1);				/* NMIC: shared */
	memcpy(page + 104, store->uuid, NVME_ID_BYTES); /* NGUID */
	put(page + 130, 1, block_shift);		/* LBADS of format 0 */
}

static void
list_descriptors(uint8_t *page, const struct store *store)
{
	enum {
		NGUID = 2,
		UUID = 3,
		HEADER_BYTES = 4
	};

	for (int type = NGUID; type <= UUID; type++, page += HEADER_BYTES + NVME_ID_BYTES) {
		page[0] = type;
		page[1] = NVME_ID_BYTES;
		memcpy(page + HEADER_BYTES, store->uuid, NVME_ID_BYTES);
	}
}

static enum nvme_status
list_namespaces(uint8_t *page, const struct subsystem *subsystem, uint32_t after)
{
	if (after >= NVME_ALL_NAMESPACES - 1)
		return NVME_INVALID_NAMESPACE;
	for (uint32_t nsid = after + 1; subsystem_has(subsystem, nsid); nsid++, page += 4)
		put(page, 4, nsid);
	return NVME_SUCCESS;
}

enum nvme_status
pages_identify(const struct command *command)
{
	const struct controller *controller = command->queue->controller;
	const struct subsystem *subsystem = &controller->target->subsystem;
	const uint8_t structure = command->nvme.identify.structure;
	const uint32_t nsid = le32toh(command->nvme.nsid);
	uint8_t *page = memset(command->data, 0, NVME_IDENTIFY_BYTES);

	if (controller->is_discovery && structure != IDENTIFY_CONTROLLER)
		return NVME_INVALID_FIELD;
	switch (structure) {
	case IDENTIFY_CONTROLLER:
		describe_any_controller(page, controller);
		if (!controller->is_discovery)
			describe_io_controller(page, subsystem);
		return NVME_SUCCESS;
	case IDENTIFY_NAMESPACE:
	case IDENTIFY_DESCRIPTORS:
		if (!subsystem_has(subsystem, nsid))
			return NVME_INVALID_NAMESPACE;
		if (structure == IDENTIFY_NAMESPACE)
			describe_namespace(page, &subsystem->stores[nsid - 1],
					   subsystem->options->block_shift);
		else
			list_descriptors(page, &subsystem->stores[nsid - 1]);
		return NVME_SUCCESS;
	case IDENTIFY_ACTIVE_NAMESPACES:
		return list_namespaces(page, subsystem, nsid);
	case IDENTIFY_COMMAND_SET_CONTROLLER:
		return command->nvme.identify.command_set ? NVME_INVALID_FIELD : NVME_SUCCESS;
	default:
		return NVME_INVALID_FIELD;
	}
}

/* It names the address that the host came to, as the one that the host is known to reach. */
static uint32_t
write_discovery_log(uint8_t *page, const struct queue *queue)
{
	const struct subsystem *subsystem = &queue->target->subsystem;
	uint8_t *entry = page + DISCOVERY_RECORD_BYTES;
	char port[sizeof("65535")];

	put(page + 0, 8, 1); /* GENCTR */
	if (!subsystem_admits(subsystem, queue->controller->host_nqn))
		return DISCOVERY_RECORD_BYTES;
	put(page + 8, 8, 1); /* NUMREC */
	snprintf(port, sizeof(port), "%u", subsystem->options->port);
	put(entry + 0, 1, 1);				 /* TRTYPE: RDMA */
	put(entry + 1, 1, queue->local.is_ipv6 ? 2 : 1); /* ADRFAM */
	put(entry + 2, 1, 2);				 /* SUBTYPE: NVM subsystem */
	put(entry + 3, 1, 1 << 2);			 /* TREQ: flow control may be turned off */
	put(entry + 4, 2, 1);				 /* PORTID */
	put(entry + 6, 2, NVME_ANY_CONTROLLER);		 /* CNTLID */
	put(entry + 8, 2, MAX_QUEUE_ENTRIES);		 /* ASQSZ */
	put_padded(entry + 32, 32, port);		 /* TRSVCID */
	put_nqn(entry + 256, subsystem->options->nqn);	 /* SUBNQN */
	put_padded(entry + 512, 256, queue->local.text); /* TRADDR */
	put(entry + 768, 1, 1);				 /* RDMA_QPTYPE: reliable connected */
	put(entry + 769, 1, 4);				 /* RDMA_PRTYPE: RoCEv2 */
	put(entry + 770, 1, 1);				 /* RDMA_CMS: the IP connection manager */
	return 2 * DISCOVERY_RECORD_BYTES;
}

static void
write_health_log(uint8_t *page, const struct controller *controller)
{
	enum {
		DATA_UNIT_BYTES = 512000
	};

	put(page + 32, 8, howmany(controller->reads.bytes, DATA_UNIT_BYTES));
	put(page + 48, 8, howmany(controller->writes.bytes, DATA_UNIT_BYTES));
	put(page + 64, 8, controller->reads.commands);
	put(page + 80, 8, controller->writes.commands);
}

/* Returns its length, or 0 if the controller has no such log. */
static uint32_t
write_log(uint8_t *page, const struct queue *queue, uint8_t log)
{
	if (queue->controller->is_discovery)
		return log == LOG_DISCOVERY ? write_discovery_log(page, queue) : 0;
	switch (log) {
	case LOG_ERRORS:
		return ERROR_ENTRY_BYTES;
	case LOG_HEALTH:
		write_health_log(page, queue->controller);
		return SMALL_LOG_BYTES;
	case LOG_FIRMWARE:
		put(page + 0, 1, 1);			  /* AFI */
		put_padded(page + 8, 8, uroce_version()); /* FRS1 */
		return SMALL_LOG_BYTES;
	default:
		return 0;
	}
}

enum nvme_status
pages_get_log(const struct command *command)
{
	uint8_t page[LARGEST_LOG_BYTES] = { 0 };
	const uint32_t bytes = write_log(page, command->queue, command->nvme.log.page);
	const uint64_t offset = le64toh(command->nvme.log.offset);

	if (!bytes)
		return NVME_INVALID_LOG_PAGE;
	if (offset % sizeof(uint32_t) || offset > bytes)
		return NVME_INVALID_FIELD;
	memset(command->data, 0, command->request.length);
	memcpy(command->data, page + offset, MIN(bytes - offset, command->request.length));
	return NVME_SUCCESS;
}
