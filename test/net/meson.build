executable('endpoint', 'endpoint.c', dependencies: [uroce_dep, dpdk])
