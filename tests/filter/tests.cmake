# Linux's recorded answers, the generator of filters, and the fuzzer.

set(here ${CMAKE_CURRENT_LIST_DIR})

add_library(filter_support STATIC ${here}/corpus.c ${here}/generator.c ${here}/probe.c
	${here}/reference.c)
target_link_libraries(filter_support PUBLIC perfsim_static perfsim_private)
target_compile_definitions(filter_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
foreach(test event filter reference tracefs)
	target_link_libraries(filter-${test}_test PRIVATE filter_support)
endforeach()

foreach(program generate replay)
	add_executable(filter-${program} ${here}/${program}.c)
	target_link_libraries(filter-${program} PRIVATE filter_support)
	set_target_properties(filter-${program} PROPERTIES
		RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

foreach(table cases corners generated)
	add_test(NAME filter-replay-${table} COMMAND ${here}/replay.sh
		${PROJECT_SOURCE_DIR}/tests/linux/filters/${table}.tsv 6.12
		${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:filter-replay>)
endforeach()

foreach(version 5.10 6.1)
	add_test(NAME filter-replay-${version} COMMAND ${here}/replay.sh
		${PROJECT_SOURCE_DIR}/tests/linux/${version}/filters/cases.tsv ${version}
		${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:filter-replay>)
endforeach()

if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND PERFSIM_SANITIZE MATCHES "address")
	# The engine is compiled again, so that only the fuzzer pays for measuring coverage.
	file(GLOB engine CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/filter/*.c)
	add_executable(filter-fuzz ${here}/fuzz.c ${engine})
	target_compile_options(filter-fuzz PRIVATE -fsanitize=fuzzer)
	target_link_options(filter-fuzz PRIVATE -fsanitize=fuzzer)
	target_link_libraries(filter-fuzz PRIVATE filter_support)
	add_test(NAME filter-fuzz COMMAND ${here}/fuzz.sh $<TARGET_FILE:filter-fuzz>
		${CMAKE_CURRENT_BINARY_DIR}/filter-fuzz.d -seed=1 -runs=10000)
endif()
