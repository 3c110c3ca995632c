lib_sources += files('crew.c', 'egress.c', 'failure.c', 'handover.c', 'ingress.c', 'pipeline.c',
	'schedule.c', 'tap.c', 'thread.c', 'token.c', 'watch.c')
