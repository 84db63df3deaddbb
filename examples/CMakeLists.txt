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

# GoogleTest is needed for this alone, and so is a C++ compiler.
include(CheckLanguage)
check_language(CXX)
pkg_check_modules(GTEST QUIET IMPORTED_TARGET gtest_main)
if(CMAKE_CXX_COMPILER AND GTEST_FOUND AND NOT CMAKE_CROSSCOMPILING)
	enable_language(CXX)
	add_executable(example-googletest googletest.cc)
	set_target_properties(example-googletest PROPERTIES OUTPUT_NAME googletest)
	target_link_libraries(example-googletest PRIVATE perfsim::perfsim PkgConfig::GTEST)
	add_test(NAME example-googletest COMMAND example-googletest)
else()
	add_test(NAME example-googletest
		COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: it needs g++ and libgtest-dev")
	set_tests_properties(example-googletest PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endif()
