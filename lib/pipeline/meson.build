lib_sources += files('egress.c', 'ingress.c', 'pipeline.c', 'thread.c', 'token.c', 'watch.c')
