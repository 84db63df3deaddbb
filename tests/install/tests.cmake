# A sanitizer build has no jemalloc, and its libraries do not link into an ordinary program.
if(NOT PERFSIM_SANITIZE)
	add_test(NAME install COMMAND ${CMAKE_CURRENT_LIST_DIR}/check.sh
		${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR} ${CMAKE_C_COMPILER})
endif()
