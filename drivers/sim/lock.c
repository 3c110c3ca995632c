/* SPDX-License-Identifier: BSD-3-Clause */
/* The wire's lock, which can be hidden from ThreadSanitizer as a real wire would be. */
#include "sim/port.h"

/* ThreadSanitizer's runtime has these, and they are NULL without it. */
#define ANNOTATION(name) __attribute__((weak)) void name(const char *file, int line)
ANNOTATION(AnnotateIgnoreSyncBegin);
ANNOTATION(AnnotateIgnoreSyncEnd);
ANNOTATION(AnnotateIgnoreWritesBegin); /* and reads */
ANNOTATION(AnnotateIgnoreWritesEnd);

void
sim_wire_hide_lock(struct sim_wire *wire)
{
	wire->is_lock_hidden = AnnotateIgnoreSyncBegin != NULL;
}

void
wire_lock(struct sim_wire *wire)
{
	if (wire->is_lock_hidden) {
		AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
	}
	pthread_mutex_lock(&wire->lock);
}

void
wire_unlock(struct sim_wire *wire)
{
	pthread_mutex_unlock(&wire->lock);
	if (wire->is_lock_hidden) {
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
		AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
	}
}

struct sim_port *
port_lock(struct link *link)
{
	struct sim_port *port = queue_of(link)->port;

	wire_lock(port->wire);
	return port;
}

void
port_unlock(struct sim_port *port)
{
	wire_unlock(port->wire);
}
