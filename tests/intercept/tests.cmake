# These programs link as a user's would: with the shared library, where the other tests have the
# archive. Each that tests another project's library says that it is skipped if that is missing.

add_library(intercept_support STATIC support/test.c support/process.c support/rig.c intercept/plain.c
	../sim/text.c)
target_include_directories(intercept_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(intercept_support PUBLIC perfsim::intercept PkgConfig::CHECK Threads::Threads)

foreach(name event wait signal files papi libbpf)
	set_target_properties(intercept-${name}_test PROPERTIES LINK_LIBRARIES intercept_support)
endforeach()

foreach(name papi libbpf)
	pkg_check_modules(PERFSIM_${name} QUIET IMPORTED_TARGET ${name})
	if(PERFSIM_${name}_FOUND)
		target_link_libraries(intercept-${name}_test PRIVATE PkgConfig::PERFSIM_${name})
		target_compile_definitions(intercept-${name}_test PRIVATE HAVE_CONSUMER)
	endif()
endforeach()
