compat_sources = files('files_calls.c', 'files_folders.c', 'files_interface.c', 'files_tree.c',
	'library.c', 'mailbox.c', 'report.c')

# Only rdma-core's headers are used: this stands in for its libraries, and loads liburoce itself.
rdma_headers = [dependency('libibverbs').partial_dependency(compile_args: true),
	dependency('librdmacm').partial_dependency(compile_args: true)]
compat = shared_library('uroce-compat', compat_sources,
	include_directories: public_includes,
	dependencies: [rdma_headers, threads],
	gnu_symbol_visibility: 'hidden',
	build_rpath: '$ORIGIN/..',
	install_rpath: '$ORIGIN/..',
	install_dir: get_option('libdir') / 'uroce',
	install: true)
