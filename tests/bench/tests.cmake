if(TARGET perfsim-bench)
	add_dependencies(bench-command_test perfsim-bench)
	add_dependencies(bench-try_test perfsim-try perfsim-trials)
	target_compile_definitions(bench-command_test PRIVATE HAVE_BENCH)
	target_compile_definitions(bench-try_test PRIVATE HAVE_BENCH)
endif()

add_test(NAME bench-patches COMMAND ${CMAKE_CURRENT_LIST_DIR}/patches.sh)
