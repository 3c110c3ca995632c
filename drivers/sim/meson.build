sim_sources = files('lock.c', 'port.c', 'receive.c', 'switch.c', 'transmit.c', 'wire.c')
