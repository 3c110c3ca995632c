lib_sources += files('answers.c', 'completer.c', 'fault.c', 'qp.c', 'requester.c', 'responder.c',
	'retire.c', 'retry.c', 'work.c')
