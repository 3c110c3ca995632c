lib_sources += files('pipeline.c', 'thread.c', 'token.c')
