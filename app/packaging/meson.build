# bash-completion loads the file that has the command's name.
completions = get_option('datadir') / 'bash-completion/completions'
install_data('completion.sh', rename: 'uroce', install_dir: completions)
foreach name : ['uroce-nvmf', 'uroce-perftest']
	install_symlink(name, pointing_to: 'uroce', install_dir: completions)
endforeach
