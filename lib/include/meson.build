public_includes = include_directories('.')
install_subdir('uroce', install_dir: get_option('includedir'))
