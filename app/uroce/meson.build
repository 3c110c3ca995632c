uroce = executable('uroce', files('main.c', 'preload.c', 'run.c'),
	c_args: ['-DUROCE_VERSION="@0@"'.format(meson.project_version()),
		'-DUROCE_LIBDIR="@0@"'.format(get_option('libdir'))],
	install: true)
