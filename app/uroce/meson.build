uroce_sources = files('main.c', 'preload.c', 'run.c')
subdir('doctor')
subdir('operate')

uroce = executable('uroce', uroce_sources,
	c_args: ['-DUROCE_VERSION="@0@"'.format(meson.project_version()),
		'-DUROCE_LIBDIR="@0@"'.format(get_option('libdir'))],
	dependencies: [uroce_dep, operate_dependencies],
	install: true,
	install_rpath: '$ORIGIN/../' + get_option('libdir'))
