# Each name stands for NAME_test.c.
unit_tests = [
	'captures',
	'dma',
	'icrc',
	'id_table',
	'opcode',
	'psn',
	'spec',
	'wheel',
]

pcap = dependency('libpcap')
captures = '-DCAPTURES="@0@"'.format(meson.project_source_root() / 'test/captures')

foreach name : unit_tests
	program = executable(name + '_test', name + '_test.c',
		c_args: captures,
		dependencies: [core_dep, cmocka, pcap])
	test(name, program, suite: 'unit', timeout: 120)
endforeach
