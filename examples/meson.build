foreach name : ['cm_echo', 'event_server', 'memory_window', 'rdma_write', 'ud_multicast']
	executable(name, name + '.c', dependencies: [uroce_dep, dependency('threads')])
endforeach
executable('own_port', 'own_port.c', dependencies: [uroce_dep, dpdk])
