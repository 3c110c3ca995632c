lib_sources += files('eal.c', 'eal_args.c', 'error.c', 'fork.c', 'id_table.c', 'log.c', 'size.c',
	'spec.c', 'spec_value.c', 'thread.c', 'version.c', 'wheel.c')
