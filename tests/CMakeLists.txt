# Each DIR/NAME_test.c is one Check program: the target DIR-NAME_test, and the test DIR-NAME.
# A folder with other kinds of test has a tests.cmake.

pkg_check_modules(CHECK IMPORTED_TARGET check)
if(NOT CHECK_FOUND)
	message(FATAL_ERROR "The tests need Check (in Debian: check). -DPERFSIM_TESTS=OFF leaves them out.")
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
list(FILTER support_sources EXCLUDE REGEX "_test\\.c$")
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC perfsim_static perfsim_private PkgConfig::CHECK)

# The tests find the command in command_dir. Under an emulator it is a script that starts the real one.
set(command_dir ${PROJECT_BINARY_DIR})
if(CMAKE_CROSSCOMPILING_EMULATOR)
	set(command_dir ${CMAKE_CURRENT_BINARY_DIR}/emulated)
	list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
	file(GENERATE OUTPUT ${command_dir}/perfsim
		CONTENT "#!/bin/sh\nexec ${emulator} '$<TARGET_FILE:perfsim_command>' \"$@\"\n"
		FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
	target_compile_definitions(test_support PUBLIC EMULATED)
endif()
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
	BUILD_DIR="${PROJECT_BINARY_DIR}" COMMAND_DIR="${command_dir}")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(source ${test_sources})
	string(REGEX REPLACE "_test\\.c$" "" name ${source})
	string(REPLACE "/" "-" name ${name})
	add_executable(${name}_test ${source})
	target_link_libraries(${name}_test PRIVATE test_support)
	add_test(NAME ${name} COMMAND ${name}_test)
	set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

file(GLOB_RECURSE other_tests CONFIGURE_DEPENDS tests.cmake)
foreach(file ${other_tests})
	include(${file})
endforeach()
