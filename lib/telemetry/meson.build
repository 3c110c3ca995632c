lib_sources += files('capture.c', 'command.c', 'device.c', 'dpdk.c', 'listener.c', 'protocol.c',
	'qp.c', 'server.c')
