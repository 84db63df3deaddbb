# The model of the event calls, driven by a seed and by the fuzzer.

set(here ${CMAKE_CURRENT_LIST_DIR})
target_sources(events-random_test PRIVATE ${here}/model.c)

if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND PERFSIM_SANITIZE MATCHES "address")
	# The core is compiled again, so that only the fuzzer pays for measuring coverage.
	file(GLOB core CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/events/*.c)
	add_executable(events-fuzz ${here}/fuzz.c ${here}/model.c ${core})
	target_compile_options(events-fuzz PRIVATE -fsanitize=fuzzer)
	target_link_options(events-fuzz PRIVATE -fsanitize=fuzzer)
	target_link_libraries(events-fuzz PRIVATE perfsim_static perfsim_private)
	add_test(NAME events-fuzz COMMAND events-fuzz -seed=1 -runs=3000 -len_control=0 -max_len=1024)
endif()
