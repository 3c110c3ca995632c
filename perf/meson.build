executable('uroce-bare-link', 'bare_link.c', dependencies: [dpdk, isal])
