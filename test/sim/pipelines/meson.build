# SPDX-License-Identifier: BSD-3-Clause

# NAME_test.c becomes the test sim/NAME.
foreach name : ['switch']
	test(name,
		executable(name + '_test', name + '_test.c', link_with: sim_fixture,
			include_directories: '..', dependencies: [core_dep, cmocka]),
		suite: 'sim', timeout: 120)
endforeach
