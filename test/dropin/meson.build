# Programs that know nothing of uroce: they link rdma-core.
ibverbs = dependency('libibverbs')
