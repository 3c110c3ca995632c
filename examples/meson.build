executable('rdma_write', 'rdma_write.c', dependencies: uroce_dep)
