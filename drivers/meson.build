subdir('ethdev')
subdir('sim')
