# Sanitizers add nothing to this, and the script runs what it builds.
if(NOT PERFSIM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
	add_test(NAME headers COMMAND ${CMAKE_CURRENT_LIST_DIR}/check.sh
		${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER})
	set_tests_properties(headers PROPERTIES SKIP_RETURN_CODE 77)
endif()

add_test(NAME layers COMMAND ${CMAKE_CURRENT_LIST_DIR}/layers.sh)
add_test(NAME layers-fail COMMAND ${CMAKE_CURRENT_LIST_DIR}/layers_fail.sh)
