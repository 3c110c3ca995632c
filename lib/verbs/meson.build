lib_sources += files('buffer.c', 'connect.c', 'cq.c', 'device.c', 'memory.c', 'post.c', 'qp.c',
	'qp_attr.c', 'qp_modify.c', 'query.c', 'sized.c')
