# A libibverbs from years ahead, and three ways to be bound to it. Each finds it by its RUNPATH.
future = shared_library('ibverbs', 'library.c', soversion: '1',
	link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'library.map',
	link_depends: 'library.map')
executable('lazy', 'caller.c', link_with: future, link_args: '-Wl,-z,lazy')
executable('eager', 'caller.c', link_with: future, c_args: '-fno-plt',
	link_args: '-Wl,-z,now,-z,relro')
shared_module('plugin', 'caller.c', link_with: future, link_args: '-Wl,-z,now,-z,relro')
executable('loader', '../loader.c', build_rpath: '$ORIGIN',
	dependencies: ibverbs.partial_dependency(compile_args: true))
