# The differential tester's interpreter, and a replay of each family's recorded answers.

file(GLOB differential_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_executable(differential ${differential_sources})
# It must run in a bare guest, and under a tracer: so it is static, and has no sanitizer.
target_compile_options(differential PRIVATE -fno-omit-frame-pointer -fno-sanitize=all)
target_link_options(differential PRIVATE -static -fno-sanitize=all)

file(GLOB recorded_answers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/linux/differential/*.txt)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
	set(recorded_answers "")
endif()
foreach(answers ${recorded_answers})
	get_filename_component(family ${answers} NAME_WE)
	add_test(NAME differential-${family}
		COMMAND ${CMAKE_CURRENT_LIST_DIR}/differ.sh compare ${family} ${answers})
	set_tests_properties(differential-${family} PROPERTIES
		SKIP_RETURN_CODE 77 ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endforeach()
