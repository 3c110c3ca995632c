ethdev_sources = files()
