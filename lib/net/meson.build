lib_sources += files('arp.c', 'neighbour.c', 'net.c', 'outbox.c', 'path.c', 'ping.c')
