# NAME_test.c becomes the test unit/NAME.
unit_tests = [
]

foreach name : unit_tests
	test(name, executable(name + '_test', name + '_test.c', dependencies: [core_dep, cmocka]),
		suite: 'unit')
endforeach
