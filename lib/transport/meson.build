lib_sources += files('answers.c', 'completer.c', 'congestion.c', 'dcqcn.c', 'early.c', 'execute.c',
	'fault.c', 'local.c', 'migrate.c', 'qp.c', 'requester.c', 'responder.c', 'retire.c',
	'retry.c', 'staging.c', 'straight.c', 'train.c', 'transport.c', 'turn.c', 'window.c', 'work.c')
