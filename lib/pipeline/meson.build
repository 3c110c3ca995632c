lib_sources += files('crew.c', 'egress.c', 'handover.c', 'ingress.c', 'pipeline.c', 'schedule.c',
	'thread.c', 'token.c', 'watch.c')
