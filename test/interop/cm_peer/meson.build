executable('cm_peer', 'datagrams.c', 'end.c', 'main.c', 'rping.c', 'ucmatose.c',
           dependencies: uroce_dep)
