sim_fixture = static_library('sim-fixture', sim_sources,
	files('fixture/check.c', 'fixture/cm.c', 'fixture/frame.c', 'fixture/ip.c', 'fixture/keys.c',
		'fixture/mad.c', 'fixture/peer.c', 'fixture/seeds.c',
		'fixture/thrift.c', 'fixture/tuples.c', 'fixture/work.c', 'fixture/world.c', 'model/arena.c', 'model/flow.c',
		'model/grants.c', 'model/plan.c', 'model/pool.c'),
	dependencies: [core_dep, cmocka])

# NAME_test.c becomes the test sim/NAME.
sim_tests = [
	'async',
	'cm_connect',
	'cm_crowd',
	'cm_id',
	'cm_keepalive',
	'cm_linux',
	'cm_loss',
	'cm_malformed',
	'cm_mutation',
	'cm_protocol',
	'cm_teardown',
	'congestion',
	'control_mutation',
	'delivery',
	'dif',
	'dif_model',
	'drop',
	'early',
	'flush',
	'fork',
	'invalidate',
	'ipv6',
	'link',
	'loopback',
	'model',
	'multicast',
	'mutation',
	'neighbour',
	'net',
	'notify',
	'object',
	'opcode',
	'pair',
	'parting',
	'ping',
	'probe',
	'protection',
	'qp_state',
	'qp_type',
	'queue',
	'reactor',
	'read',
	'refusal',
	'region',
	'requester',
	'responder',
	'retry',
	'srq',
	'thread',
	'thrift',
	'train',
	'uc',
	'ud',
	'window',
	'wire',
	'xrc',
]

# These run under ThreadSanitizer too.
threaded_tests = ['cm_crowd', 'delivery', 'flush', 'notify', 'parting', 'thread']

foreach name : sim_tests
	test(name,
		executable(name + '_test', name + '_test.c', link_with: sim_fixture,
			c_args: captures, dependencies: [core_dep, cmocka, pcap]),
		suite: name in threaded_tests ? ['sim', 'threads'] : 'sim', timeout: 120)
endforeach

subdir('network')
subdir('pipelines')
