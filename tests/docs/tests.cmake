# The script runs what it builds, and needs the sanitizers that the library has.
if(NOT CMAKE_CROSSCOMPILING)
	add_test(NAME docs-snippets COMMAND ${CMAKE_CURRENT_LIST_DIR}/snippets.sh ${PROJECT_BINARY_DIR}
		${CMAKE_C_COMPILER} $<IF:$<BOOL:${PERFSIM_SANITIZE}>,-fsanitize=${PERFSIM_SANITIZE},-O0>)
endif()
