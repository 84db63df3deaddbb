# Each NAME.c is a whole program that checks its own results: the target and test example-NAME.

file(GLOB example_sources CONFIGURE_DEPENDS *.c)
foreach(source ${example_sources})
	get_filename_component(name ${source} NAME_WE)
	add_executable(example-${name} ${source})
	set_target_properties(example-${name} PROPERTIES OUTPUT_NAME ${name})
	target_link_libraries(example-${name} PRIVATE perfsim::perfsim)
	add_test(NAME example-${name} COMMAND example-${name})
endforeach()

pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
target_link_libraries(example-check PRIVATE PkgConfig::CHECK)
target_link_libraries(example-intercept PRIVATE perfsim::intercept)

# GoogleTest is needed for these two alone, and so is a C++ compiler.
include(CheckLanguage)
if(NOT CMAKE_CXX_COMPILER)
	unset(CMAKE_CXX_COMPILER CACHE) # look again: it may have been installed since
endif()
check_language(CXX)
pkg_check_modules(GMOCK QUIET IMPORTED_TARGET gmock_main)
if(CMAKE_CXX_COMPILER AND GMOCK_FOUND AND NOT CMAKE_CROSSCOMPILING)
	enable_language(CXX)
	set(CMAKE_CXX_STANDARD 17)
	add_executable(example-googletest googletest.cc)
	add_executable(cpp-header ../tests/cpp/header.cc)
	set_target_properties(example-googletest PROPERTIES OUTPUT_NAME googletest)
endif()
foreach(name example-googletest cpp-header)
	if(TARGET ${name})
		target_compile_options(${name} PRIVATE -O0 -g0) # either would double the time to compile
		target_link_libraries(${name} PRIVATE perfsim::perfsim PkgConfig::GMOCK)
		add_test(NAME ${name} COMMAND ${name})
	else()
		add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: it needs g++ and libgmock-dev")
		set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
	endif()
endforeach()

add_executable(example-profiler profiler/profiler.c profiler/profiler_test.c)
set_target_properties(example-profiler PROPERTIES OUTPUT_NAME profiler_test)
target_link_libraries(example-profiler PRIVATE perfsim::intercept PkgConfig::CHECK Threads::Threads)
add_test(NAME example-profiler COMMAND example-profiler)
# It is about the ordinary library, so a build with a sanitizer has no use for it.
if(NOT PERFSIM_SANITIZE AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
	add_test(NAME example-profiler-bugs COMMAND ${PROJECT_SOURCE_DIR}/tests/intercept/planted.sh
		${CMAKE_C_COMPILER} ${PROJECT_BINARY_DIR})
	set_tests_properties(example-profiler-bugs PROPERTIES SKIP_RETURN_CODE 77)
endif()
