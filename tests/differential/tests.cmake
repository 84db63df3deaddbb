# The differential tester's interpreter, and a replay of each family's recorded answers.

file(GLOB differential_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_executable(differential ${differential_sources})
# It must run in a bare guest, and under a tracer: so it is static, and has no sanitizer.
target_compile_options(differential PRIVATE -fno-omit-frame-pointer -fno-sanitize=all)
target_link_options(differential PRIVATE -static -fno-sanitize=all)

function(add_replay name family answers run_options)
	add_test(NAME differential-${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/differential/differ.sh
		compare ${family} ${PROJECT_SOURCE_DIR}/tests/linux/${answers})
	set_tests_properties(differential-${name} PROPERTIES
		SKIP_RETURN_CODE 77 ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};RUN_OPTIONS=${run_options}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
	foreach(family counters software)
		add_replay(${family} ${family} differential/${family}.txt "")
	endforeach()
	foreach(version 5.10 6.1)
		add_replay(software-${version} software ${version}/differential.txt
			"--counts fixed --linux ${version}")
	endforeach()
endif()
