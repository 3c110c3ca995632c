/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * As much of NVMe over Fabrics as this host speaks. It shares nothing with the target's
 * definitions, so that one mistake is not made on both sides. Numbers are little-endian.
 */
#ifndef LOAD_PROTOCOL_H
#define LOAD_PROTOCOL_H

#include <assert.h>
#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
	NVME_FLUSH = 0x00,
	NVME_WRITE = 0x01,
	NVME_READ = 0x02,

	NVME_IDENTIFY = 0x06,
	NVME_SET_FEATURES = 0x09,
	NVME_FABRICS = 0x7f,

	/* A fabrics command has its type where the others have their namespace. */
	FABRICS_PROPERTY_SET = 0x00,
	FABRICS_CONNECT = 0x01,
	FABRICS_PROPERTY_GET = 0x04,
};

enum {
	COMMAND_USES_SGL = 0x40,
	SGL_IN_CAPSULE = 0x01,
	SGL_KEYED = 0x40,

	IDENTIFY_NAMESPACE = 0,
	IDENTIFY_CONTROLLER = 1,
	FEATURE_QUEUE_COUNT = 7,
	ANY_CONTROLLER = 0xffff,
	LONGEST_NQN = 223,
};

enum {
	PROPERTY_CAP = 0x00,
	PROPERTY_CC = 0x14,
	PROPERTY_CSTS = 0x1c,
	PROPERTY_IS_64_BITS = 1,

	/* With the entry sizes of I/O queues, 64 and 16 bytes. */
	CC_ENABLED = 1 | 6 << 16 | 4 << 20,
	CC_SHUT_DOWN = 1 << 14,
	CSTS_READY = 1,
	CSTS_SHUT_DOWN = 2 << 2,
};

struct sgl {
	uint64_t address;
	/* A keyed one has 3 bytes of length and 4 of key; one in the capsule, 4 of length. */
	uint8_t length_and_key[7];
	uint8_t type;
};

struct command {
	uint8_t opcode;
	uint8_t flags;
	uint16_t id;
	uint32_t nsid;
	uint8_t unused[16];
	struct sgl sgl;
	uint32_t cdw10, cdw11, cdw12, cdw13, cdw14, cdw15;
};

struct response {
	uint64_t result;
	uint16_t sq_head;
	uint16_t sq_id;
	uint16_t id;
	uint16_t status;
};

/* The private data of a connection request. */
struct queue_request {
	uint16_t format;
	uint16_t qid;
	uint16_t host_receive_size;
	/* Counts from 0, unlike the one before. */
	uint16_t host_send_size;
	uint16_t controller_id;
	uint8_t reserved[22];
};

struct connect_data {
	uint8_t host_id[16];
	uint16_t controller_id;
	uint8_t reserved0[238];
	char subsystem_nqn[256];
	char host_nqn[256];
	uint8_t reserved1[256];
};

struct controller_identity {
	uint8_t unused0[77];
	uint8_t mdts;
	uint8_t unused1[1714];
	uint32_t ioccsz;
	uint32_t iorcsz;
	uint16_t icdoff;
	uint8_t unused2[2294];
};

struct namespace_identity {
	uint64_t nsze;
	uint8_t unused0[18];
	uint8_t flbas;
	uint8_t unused1[101];
	struct {
		uint16_t ms;
		uint8_t lbads;
		uint8_t rp;
	} lbaf[16];
	uint8_t unused2[3904];
};

static_assert(sizeof(struct command) == 64 && offsetof(struct command, cdw10) == 40, "command");
static_assert(sizeof(struct response) == 16, "response");
static_assert(sizeof(struct queue_request) == 32, "private data");
static_assert(sizeof(struct connect_data) == 1024, "Connect");
static_assert(sizeof(struct controller_identity) == 4096, "Identify Controller");
static_assert(sizeof(struct namespace_identity) == 4096, "Identify Namespace");

static inline struct sgl
sgl_make(uint8_t type, uint64_t address, uint64_t length_and_key)
{
	struct sgl sgl = { .address = htole64(address), .type = type };
	const uint64_t bytes = htole64(length_and_key);

	memcpy(sgl.length_and_key, &bytes, sizeof(sgl.length_and_key));
	return sgl;
}

static inline struct sgl
sgl_keyed(const void *data, uint32_t length, uint32_t key)
{
	return sgl_make(SGL_KEYED, (uintptr_t)data, length | (uint64_t)key << 24);
}

/* The status code, with its type above it; 0 is success. */
static inline unsigned int
response_status(const struct response *response)
{
	return le16toh(response->status) >> 1 & 0x7ff;
}

#endif
