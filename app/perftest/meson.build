perftest = executable('uroce-perftest',
	files('channel.c', 'cm.c', 'cm_qps.c', 'control.c', 'exchange.c', 'flags.c', 'gid.c',
		'histogram.c', 'lanes.c', 'main.c', 'meter.c', 'options.c', 'pair.c', 'pattern.c',
		'qps.c', 'receiver.c', 'record.c', 'report.c', 'round.c', 'sender.c', 'session.c',
		'tcp.c', 'terminal.c', 'usage.c', 'verify.c', 'watch.c'),
	dependencies: [uroce_dep, cc.find_library('m')],
	install: true,
	install_rpath: '$ORIGIN/../' + get_option('libdir'))
