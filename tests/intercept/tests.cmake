# These programs link as a user's would: with the shared library, where the other tests have the
# archive. Each that tests another project's library says that it is skipped if that is missing.

add_library(intercept_support STATIC support/test.c support/process.c support/rig.c intercept/plain.c
	../sim/text.c)
target_include_directories(intercept_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(intercept_support PUBLIC perfsim::intercept PkgConfig::CHECK Threads::Threads)

foreach(name event wait signal files threads tracefs papi libbpf)
	set_target_properties(intercept-${name}_test PROPERTIES LINK_LIBRARIES intercept_support)
endforeach()

foreach(name papi libbpf)
	pkg_check_modules(PERFSIM_${name} QUIET IMPORTED_TARGET ${name})
	if(PERFSIM_${name}_FOUND)
		target_link_libraries(intercept-${name}_test PRIVATE PkgConfig::PERFSIM_${name})
		target_compile_definitions(intercept-${name}_test PRIVATE HAVE_CONSUMER)
	endif()
endforeach()

# Every recorded program that starts no thread or process, but for these. Four look at what only a
# supervisor sees of a real program: its CPU time, sleeps, page faults and mappings. The last needs
# its SIGSEGV turned into SIGBUS.
set(not_through_intercept count-software sample-call-state task-mmap task-mmap-kinds ring-protection)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
	return() # they name the calls and flags of x86-64
endif()
file(GLOB candidates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/linux/abi*/*.c)
set(recorded "")
foreach(source ${candidates})
	get_filename_component(name ${source} NAME_WE)
	file(STRINGS ${source} starts REGEX "start_(thread|process|task)|pthread_create|(fork|exec[lv])\\(")
	if(NOT starts AND NOT name IN_LIST not_through_intercept)
		string(MAKE_C_IDENTIFIER recorded_${name} symbol)
		set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS main=${symbol}
			COMPILE_OPTIONS "-w;-O0;-U_GNU_SOURCE;-fno-sanitize=all")
		list(APPEND recorded ${source})
	endif()
endforeach()
add_executable(intercept-recorded intercept/recorded.c ${recorded})
set_target_properties(intercept-recorded PROPERTIES ENABLE_EXPORTS ON)
target_include_directories(intercept-recorded PRIVATE linux/abi)
target_link_libraries(intercept-recorded PRIVATE perfsim::intercept ${CMAKE_DL_LIBS})
target_link_options(intercept-recorded PRIVATE
	LINKER:--wrap=syscall,--wrap=prctl,--wrap=opendir,--wrap=sched_setaffinity)
add_test(NAME intercept-recorded COMMAND ${CMAKE_CURRENT_LIST_DIR}/recorded.sh ${recorded}
	-- $<TARGET_FILE:intercept-recorded>)
