# Needs neither a device nor the rest of the program.
nvmf_parser = files('capsule.c')
if not uring.found()
	subdir_done()
endif

nvmf = executable('uroce-nvmf',
	nvmf_parser,
	files('address.c', 'admin.c', 'buffer.c', 'controller.c', 'fabrics.c', 'identity.c',
		'io.c', 'job.c', 'log.c', 'main.c', 'options.c', 'pages.c', 'queue.c', 'reactor.c',
		'store.c', 'subsystem.c', 'target.c', 'transfer.c'),
	dependencies: [uroce_dep, uring, dependency('uuid')],
	install: true,
	install_rpath: '$ORIGIN/../' + get_option('libdir'))
