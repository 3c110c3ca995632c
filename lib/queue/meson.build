lib_sources += files('cq.c', 'event.c', 'wq.c')
