lib_sources += files('pool.c', 'seal.c')
