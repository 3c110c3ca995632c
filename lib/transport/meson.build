lib_sources += files('answers.c', 'completer.c', 'execute.c', 'fault.c', 'local.c', 'migrate.c',
	'qp.c',
	'requester.c', 'responder.c', 'retire.c', 'retry.c', 'work.c')
