uroce_sources = files('main.c', 'preload.c', 'run.c')
subdir('operate')

uroce = executable('uroce', uroce_sources,
	c_args: ['-DUROCE_VERSION="@0@"'.format(meson.project_version()),
		'-DUROCE_LIBDIR="@0@"'.format(get_option('libdir'))],
	include_directories: public_includes,
	dependencies: operate_dependencies,
	install: true)
