# A profiler that writes a played recording again, and the fuzzer.

set(here ${CMAKE_CURRENT_LIST_DIR})

add_executable(playback-rewrite ${here}/rewrite.c)
target_link_libraries(playback-rewrite PRIVATE perfsim::perfsim)
set_target_properties(playback-rewrite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(playback-perf_script_test playback-rewrite)

# It is here to be checked as our other sources are: only record.sh runs it.
add_executable(playback-workload EXCLUDE_FROM_ALL ${here}/workload.c)

set_target_properties(playback-intercept_test PROPERTIES LINK_LIBRARIES intercept_support)
target_compile_definitions(playback-intercept_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND PERFSIM_SANITIZE MATCHES "address")
	# The reader is compiled again, so that only the fuzzer pays for measuring coverage.
	file(GLOB reader CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/playback/*.c)
	add_executable(playback-fuzz ${here}/fuzz.c ${reader} ${PROJECT_SOURCE_DIR}/src/user/decode.c)
	target_compile_options(playback-fuzz PRIVATE -fsanitize=fuzzer)
	target_link_options(playback-fuzz PRIVATE -fsanitize=fuzzer)
	target_link_libraries(playback-fuzz PRIVATE perfsim_static perfsim_private)
	add_test(NAME playback-fuzz COMMAND ${here}/fuzz.sh $<TARGET_FILE:playback-fuzz>
		${CMAKE_CURRENT_BINARY_DIR}/playback-fuzz.d -seed=1 -runs=1500)
endif()
