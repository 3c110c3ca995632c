compat_sources = files('cm_address.c', 'cm_addrinfo.c', 'cm_bind.c', 'cm_channel.c', 'cm_connect.c',
	'cm_endpoint.c', 'cm_group.c', 'cm_id.c', 'cm_process.c', 'cm_qp.c', 'cm_refused.c',
	'cm_route.c', 'cm_sort.c',
	'guard.c', 'guard_files.c', 'guard_heap.c', 'guard_mappings.c',
	'guard_signals.c', 'library.c', 'mailbox.c', 'report.c', 'verbs_address.c', 'verbs_channel.c',
	'verbs_context.c', 'verbs_cq.c', 'verbs_cq_ex.c', 'verbs_device.c', 'verbs_domain.c', 'verbs_event.c',
	'verbs_gid.c', 'verbs_lent.c', 'verbs_memory.c', 'verbs_post.c', 'verbs_qp.c', 'verbs_qp_attr.c',
	'verbs_query.c', 'verbs_refused.c', 'verbs_srq.c', 'verbs_wr.c', 'verbs_xrc.c')
compat_sources += files('cm_lookup.c', 'cm_user_event.c', 'divert.c', 'loaded.c', 'verbs_buffer.c',
	'verbs_kernel.c', 'verbs_names.c', 'verbs_old.c', 'verbs_rate.c')
compat_sources += files('files_folders.c', 'files_handles.c', 'files_names.c', 'files_open.c',
	'files_paths.c', 'files_status.c', 'files_tree.c', 'files_walks.c', 'netlink_answers.c',
	'netlink_socket.c', 'view.c')

# Only rdma-core's headers are used: this stands in for its libraries, and loads liburoce itself.
rdma_headers = [dependency('libibverbs').partial_dependency(compile_args: true),
	dependency('librdmacm').partial_dependency(compile_args: true)]
# Its dlopen() has to end in a jump, however the rest is built.
compat_dlopen = static_library('compat-dlopen', 'dlopen.c',
	c_args: ['-O2', '-foptimize-sibling-calls', '-fno-sanitize=all'],
	include_directories: public_includes,
	dependencies: rdma_headers,
	gnu_symbol_visibility: 'hidden')
compat = shared_library('uroce-compat', compat_sources,
	include_directories: public_includes,
	dependencies: [rdma_headers, threads],
	gnu_symbol_visibility: 'hidden',
	link_whole: compat_dlopen,
	link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'compat.map',
	link_depends: 'compat.map',
	install_dir: get_option('libdir') / 'uroce',
	install: true)
