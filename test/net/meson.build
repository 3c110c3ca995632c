executable('endpoint', 'endpoint.c', dependencies: [uroce_dep, dpdk])
executable('nvmf_host', 'nvmf_host.c', dependencies: uroce_dep)
