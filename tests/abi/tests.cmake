# Both scripts use the host's tools. Under a sanitizer, the release's examples also show that the
# library stays inside the smaller structs that they give it.
if(PERFSIM_SANITIZE)
	set(released_flags -fsanitize=${PERFSIM_SANITIZE})
endif()
if(NOT CMAKE_CROSSCOMPILING)
	add_test(NAME abi-released COMMAND ${CMAKE_CURRENT_LIST_DIR}/released.sh ${PROJECT_BINARY_DIR}
		${CMAKE_C_COMPILER} ${released_flags})
	set_tests_properties(abi-released PROPERTIES SKIP_RETURN_CODE 77)
endif()
if(NOT CMAKE_CROSSCOMPILING AND TARGET perfsim_jemalloc)
	add_test(NAME abi-exports COMMAND ${CMAKE_CURRENT_LIST_DIR}/exports.sh ${PROJECT_BINARY_DIR})
endif()
