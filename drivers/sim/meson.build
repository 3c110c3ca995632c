sim_sources = files()
