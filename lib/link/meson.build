lib_sources += files('pool.c')
