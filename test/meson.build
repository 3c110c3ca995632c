cmocka = dependency('cmocka')

subdir('unit')
subdir('sim')
subdir('fuzz')
subdir('net')
subdir('endurance')
subdir('interop')
subdir('dropin')
