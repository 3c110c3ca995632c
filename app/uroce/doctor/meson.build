uroce_sources += files('address.c', 'buffers.c', 'cpu.c', 'device.c', 'finding.c', 'hugepages.c',
	'interface.c', 'kernel_probe.c', 'link_probe.c', 'main.c', 'mtu.c', 'numa.c', 'peer.c',
	'permissions.c', 'roce_engine.c', 'system.c', 'vfio.c')
