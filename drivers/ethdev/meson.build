ethdev_sources = files('af_packet.c', 'af_packet_jam.c',
	'af_xdp.c', 'af_xdp_leftovers.c', 'borrowed.c', 'cleanup.c', 'dma.c', 'ethdev.c', 'iface.c',
	'link_monitor.c',
	'memif.c', 'memif_relay.c', 'memif_ring.c', 'memif_terms.c', 'memif_socket.c', 'memif_view.c', 'nic.c',
	'port.c', 'shared_address.c', 'survey.c', 'vmxnet3.c')
