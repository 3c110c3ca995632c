puppet_sources = files('order.c', 'puppet.c')
executable('on_uroce', puppet_sources, 'on_uroce.c', dependencies: uroce_dep)
executable('on_ibverbs', puppet_sources, 'on_ibverbs.c', c_args: '-DON_IBVERBS',
           dependencies: dependency('libibverbs'))
