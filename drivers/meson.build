subdir('ethdev')
subdir('sim')
subdir('udp')
