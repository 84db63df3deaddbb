# perfsim run: the conformance programs, and the programs that run/*_test.c give it.

file(GLOB run_programs CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/programs/*.c)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
	set(run_programs "")
endif()
add_custom_target(run_programs DEPENDS perfsim_command)
foreach(source ${run_programs})
	get_filename_component(name ${source} NAME_WE)
	add_executable(run_${name} ${source})
	set_target_properties(run_${name} PROPERTIES
		OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)
	# A sanitizer's runtime cannot be static, and its leak check cannot be traced.
	# perf probe needs more debug information than line tables, if there is any.
	target_compile_options(run_${name} PRIVATE -O0 -g -fno-omit-frame-pointer -fno-sanitize=all)
	target_link_options(run_${name} PRIVATE -static -fno-sanitize=all)
	target_link_libraries(run_${name} PRIVATE Threads::Threads)
	add_dependencies(run_programs run_${name})
endforeach()

foreach(name exact go job languages nested perf probes programs sched tracefs)
	target_sources(run-${name}_test PRIVATE ${CMAKE_CURRENT_LIST_DIR}/stage.c)
	add_dependencies(run-${name}_test run_programs)
endforeach()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
	foreach(name fail translate/forms translate/instruction translate/rows)
		target_sources(run-translate_test PRIVATE ${PROJECT_SOURCE_DIR}/src/run/${name}.c)
	endforeach()
	target_link_libraries(run-translate_test PRIVATE ${PERFSIM_ZYDIS})
endif()

# add_conformance(NAME FOLDER ENVIRONMENT [OPTION...])
function(add_conformance name folder environment)
	add_test(NAME run-${name} COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/conformance.sh
		$<TARGET_FILE:perfsim_command> ${PROJECT_SOURCE_DIR}/tests/linux/${folder} ${ARGN})
	set_tests_properties(run-${name} PROPERTIES
		SKIP_RETURN_CODE 77 ENVIRONMENT "CC=${CMAKE_C_COMPILER};TIMEOUT=300;${environment}")
endfunction()

add_conformance(probe-programs probes/run "")
add_conformance(ftrace-ring ftrace-ring "")
add_conformance(pmu pmu "ONLY=!(exclude);FEW_CALLS=1" --machine arm)
add_conformance(pmu-fixed pmu "ONLY=@(exclude|period)" --machine arm --counts fixed)
foreach(name abi abi-more)
	add_conformance(${name} ${name} "")
	foreach(version 6.1 5.10)
		add_conformance(${name}-${version} ${name} LINUX_VERSION=${version})
	endforeach()
endforeach()
