lib_sources += files('frame.c', 'icrc.c', 'icrc_id.c', 'opcode.c')
if host_machine.cpu_family() == 'x86_64'
	lib_sources += files('icrc_vpclmul.c')
endif
