lib_sources += files('arp.c', 'control.c', 'framing.c', 'group.c', 'membership.c', 'nd.c',
	'neighbour.c', 'net.c', 'outbox.c', 'path.c', 'ping.c')
