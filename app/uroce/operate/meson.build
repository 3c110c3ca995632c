uroce_sources += files('arguments.c', 'attach.c', 'capture.c', 'connection.c', 'findings.c',
	'process.c', 'prometheus.c', 'report.c', 'ring.c', 'sample.c', 'stat.c', 'stop.c',
	'table.c', 'top.c', 'value.c')
operate_dependencies = [dependency('jansson'), dependency('libpcap'), dependency('ncursesw')]
