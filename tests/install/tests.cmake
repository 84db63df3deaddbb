# A sanitizer build has no jemalloc, and its libraries do not link into an ordinary program.
if(NOT PERFSIM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
	foreach(way install deb fetch source)
		add_test(NAME install-${way} COMMAND ${CMAKE_CURRENT_LIST_DIR}/check.sh
			${way} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR} ${CMAKE_C_COMPILER})
		set_tests_properties(install-${way} PROPERTIES SKIP_RETURN_CODE 77)
	endforeach()
	# Both write the build folder's install manifest.
	set_tests_properties(install-install install-deb PROPERTIES RESOURCE_LOCK manifest)
endif()
