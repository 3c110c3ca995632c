compiler = '@0@ @1@ -O@2@ for @3@'.format(cc.get_id(), cc.version().split('.')[0],
	get_option('optimization'), host_machine.cpu_family())
executable('counted-loads', 'loads.c', c_args: '-DCOMPILER="@0@"'.format(compiler),
	link_with: sim_fixture, include_directories: '../sim', dependencies: [core_dep, cmocka])
