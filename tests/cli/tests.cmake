# These tests run the command.
file(GLOB cli_tests RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*_test.c)
foreach(source ${cli_tests})
	get_filename_component(name ${source} NAME_WE)
	add_dependencies(cli-${name} perfsim_command)
endforeach()
add_dependencies(cli-explore_test example-own_ring)
