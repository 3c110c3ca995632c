public_includes = include_directories('include')
private_includes = include_directories('.', '../drivers')
lib_dependencies = [dpdk, isal, numa, threads]

lib_sources = ethdev_sources
foreach room : ['base', 'link']
	subdir(room)
endforeach

# Every symbol is visible here, for the tests.
core = static_library('uroce-core', lib_sources,
	c_args: ['-DUROCE_VERSION="@0@"'.format(meson.project_version()),
		'-fno-semantic-interposition'],
	include_directories: [public_includes, private_includes],
	dependencies: lib_dependencies,
	pic: true)
core_dep = declare_dependency(link_with: core,
	include_directories: [public_includes, private_includes],
	dependencies: lib_dependencies)

liburoce = shared_library('uroce', link_whole: core, dependencies: lib_dependencies)
uroce_dep = declare_dependency(link_with: liburoce, include_directories: public_includes)
