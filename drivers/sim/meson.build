sim_sources = files('port.c', 'wire.c')
