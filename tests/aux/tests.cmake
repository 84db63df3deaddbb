# These two know what the workload "branches" did, by running its program themselves.
target_sources(aux-command_test PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/workloads/branchy.c)
add_dependencies(aux-command_test perfsim_command)
target_sources(aux-libipt_test PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/workloads/branchy.c)

find_library(IPT_LIBRARY ipt)
if(IPT_LIBRARY)
	target_compile_definitions(aux-libipt_test PRIVATE HAVE_LIBIPT)
	target_link_libraries(aux-libipt_test PRIVATE ${IPT_LIBRARY})
endif()
