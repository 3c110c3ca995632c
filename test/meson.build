cmocka = dependency('cmocka')

subdir('unit')
subdir('sim')
subdir('net')
subdir('interop')
subdir('dropin')
