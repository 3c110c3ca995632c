lib_sources += files('region.c')
