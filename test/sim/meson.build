sim_fixture = static_library('sim-fixture', sim_sources,
	files('fixture/check.c', 'fixture/frame.c', 'fixture/peer.c', 'fixture/seeds.c',
		'fixture/work.c', 'fixture/world.c', 'model/flow.c', 'model/plan.c'),
	dependencies: [core_dep, cmocka])

# NAME_test.c becomes the test sim/NAME.
sim_tests = [
	'drop',
	'link',
	'model',
	'mutation',
	'net',
	'object',
	'pair',
	'qp_state',
	'queue',
	'read',
	'refusal',
	'requester',
	'responder',
	'retry',
	'thread',
	'wire',
]

foreach name : sim_tests
	test(name,
		executable(name + '_test', name + '_test.c', link_with: sim_fixture,
			dependencies: [core_dep, cmocka]),
		suite: 'sim', timeout: 120)
endforeach
