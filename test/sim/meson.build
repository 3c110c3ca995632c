sim_fixture = static_library('sim-fixture', sim_sources,
	files('fixture/check.c', 'fixture/frame.c', 'fixture/ip.c', 'fixture/keys.c', 'fixture/peer.c', 'fixture/seeds.c',
		'fixture/work.c', 'fixture/world.c', 'model/arena.c', 'model/flow.c',
		'model/grants.c', 'model/plan.c', 'model/pool.c'),
	dependencies: [core_dep, cmocka])

# NAME_test.c becomes the test sim/NAME.
sim_tests = [
	'drop',
	'invalidate',
	'ipv6',
	'link',
	'model',
	'mutation',
	'neighbour',
	'net',
	'object',
	'pair',
	'protection',
	'qp_state',
	'queue',
	'read',
	'refusal',
	'region',
	'requester',
	'responder',
	'retry',
	'thread',
	'window',
	'wire',
]

foreach name : sim_tests
	test(name,
		executable(name + '_test', name + '_test.c', link_with: sim_fixture,
			dependencies: [core_dep, cmocka]),
		suite: 'sim', timeout: 120)
endforeach
