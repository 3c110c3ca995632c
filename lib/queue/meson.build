lib_sources += files('cq.c', 'wq.c')
