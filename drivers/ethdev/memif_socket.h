/* SPDX-License-Identifier: BSD-3-Clause */
/* memif's control sockets and the messages on them. */
#ifndef UROCE_DRIVERS_ETHDEV_MEMIF_SOCKET_H
#define UROCE_DRIVERS_ETHDEV_MEMIF_SOCKET_H

#include <stdbool.h>
#include <stdint.h>

enum memif_message_type {
	MEMIF_HELLO = 2,
	MEMIF_INIT = 3,
	MEMIF_ADD_REGION = 4,
	MEMIF_ADD_RING = 5,
	MEMIF_CONNECT = 6,
	MEMIF_CONNECTED = 7,
	MEMIF_DISCONNECT = 8,
};

struct memif_message {
	struct {
		uint16_t type;
		uint8_t body[126];
	} wire;
	int fd; /* the descriptor that travels with it, or -1 */
};

enum {
	MEMIF_RING_IS_TO_SERVER = 1
};

struct __attribute__((packed)) memif_ring_message {
	uint16_t flags, index, region;
	uint32_t offset;
	uint8_t order;
};

/*
 * Listens at a path, in place of a socket that nobody holds any more. Returns the socket, or a
 * negative errno with the reason recorded.
 */
int memif_socket_listen(const char *path);

/* Never waits. Returns the socket, or a negative errno. */
int memif_socket_connect(const char *path);

/* Never waits. False at the end of the stream, or for what is no message. */
bool memif_socket_receive(int socket, struct memif_message *message);

/* Closes the message's descriptor, whether it succeeds or not. */
bool memif_socket_send(int socket, struct memif_message *message);

#endif
