/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Stands between DPDK's memif driver and its peer.
 *
 * The driver unmaps the rings, on the EAL's interrupt thread, as soon as its control socket ends or
 * says anything unexpected, and a burst that is under way then crashes. So the driver talks only to
 * us, on a socket without a name. We pass the handshake on, and nothing after it. When the peer has
 * gone its rings stay, with its last frames in them, until the next peer comes; only then, and
 * behind closed gates, does the driver hear of it.
 */
#ifndef UROCE_DRIVERS_ETHDEV_MEMIF_RELAY_H
#define UROCE_DRIVERS_ETHDEV_MEMIF_RELAY_H

#include "ethdev/memif_gate.h"
#include "ethdev/memif_view.h"
#include "ethdev/port.h"

#include <pthread.h>
#include <sys/stat.h>

#define PRIVATE_FOLDER "/tmp/uroce-XXXXXX"
#define PRIVATE_NAME "/uroce-memif"
#define PRIVATE_FILE PRIVATE_FOLDER PRIVATE_NAME

struct relay {
	struct gate gates[SPEC_MAX_PIPELINES];
	_Atomic bool has_peer;
	/* These three change behind the closed gates. */
	struct view view;
	uint16_t rx_rings;
	bool is_in_place; /* the peer is uroce too, and frames do not go through the driver */

	/* The relay's thread, while there is one. A descriptor is negative while there is none. */
	struct port *port;
	bool is_server;
	char path[sizeof(((struct spec *)0)->target)];
	struct stat path_file;		 /* as a server made it */
	int listener;			 /* a server's, at `path`; a client's, for the driver */
	int private_file;		 /* the socket that the driver listens at, or calls */
	char file[sizeof(PRIVATE_FILE)]; /* the name that it had, by which the driver knows it */
	int peer, driver;
	int stop; /* an eventfd */
	pthread_t thread;
	bool has_thread;
};

/*
 * Attaches the port, with the given driver arguments beside those for its role and socket. These
 * calls return 0, or a negative errno with the reason recorded.
 */
int relay_attach(struct relay *relay, struct port *port, const struct spec *spec, const char *args);

/* Starts the configured port. A client whose server is there returns connected. */
int relay_start(struct relay *relay);

/* Ends the connection and the thread, after any call of relay_attach(). */
void relay_stop(struct relay *relay);

#endif
