executable('regions', 'regions.c', '../puppet/order.c', dependencies: uroce_dep)
