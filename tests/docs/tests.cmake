# snippets.sh runs what it builds, and needs the sanitizers that the library has.
if(PERFSIM_SANITIZE)
	set(snippet_flags -fsanitize=${PERFSIM_SANITIZE})
endif()
if(NOT CMAKE_CROSSCOMPILING)
	add_test(NAME docs-snippets COMMAND ${CMAKE_CURRENT_LIST_DIR}/snippets.sh ${PROJECT_BINARY_DIR}
		${CMAKE_C_COMPILER} ${snippet_flags})
	foreach(part generated links readme)
		add_test(NAME docs-${part}
			COMMAND ${CMAKE_CURRENT_LIST_DIR}/pages.sh ${part} $<TARGET_FILE:perfsim_command>)
		set_tests_properties(docs-${part} PROPERTIES SKIP_RETURN_CODE 77)
	endforeach()
endif()
