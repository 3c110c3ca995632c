lib_sources += files('bind.c', 'key.c', 'mapping.c', 'sync.c')
