cmocka = dependency('cmocka')

foreach suite : get_option('suites')
	subdir(suite)
endforeach
