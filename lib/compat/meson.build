compat_sources = files('cm_address.c', 'cm_addrinfo.c', 'cm_bind.c', 'cm_channel.c', 'cm_connect.c',
	'cm_endpoint.c', 'cm_group.c', 'cm_id.c', 'cm_process.c', 'cm_qp.c', 'cm_refused.c',
	'cm_route.c', 'cm_sort.c', 'files_calls.c', 'files_folders.c', 'files_interface.c',
	'files_tree.c', 'guard.c', 'guard_files.c', 'guard_heap.c', 'guard_mappings.c',
	'guard_signals.c', 'library.c', 'mailbox.c', 'report.c', 'verbs_address.c', 'verbs_channel.c',
	'verbs_context.c', 'verbs_cq.c', 'verbs_cq_ex.c', 'verbs_device.c', 'verbs_domain.c', 'verbs_event.c',
	'verbs_gid.c', 'verbs_lent.c', 'verbs_memory.c', 'verbs_post.c', 'verbs_qp.c', 'verbs_qp_attr.c',
	'verbs_query.c', 'verbs_refused.c', 'verbs_srq.c', 'verbs_wr.c', 'verbs_xrc.c')

# Only rdma-core's headers are used: this stands in for its libraries, and loads liburoce itself.
rdma_headers = [dependency('libibverbs').partial_dependency(compile_args: true),
	dependency('librdmacm').partial_dependency(compile_args: true)]
compat = shared_library('uroce-compat', compat_sources,
	include_directories: public_includes,
	dependencies: [rdma_headers, threads],
	gnu_symbol_visibility: 'hidden',
	install_dir: get_option('libdir') / 'uroce',
	install: true)
