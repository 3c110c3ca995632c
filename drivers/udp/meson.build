udp_sources = files('address.c', 'receive.c', 'send.c', 'socket.c', 'udp.c')
