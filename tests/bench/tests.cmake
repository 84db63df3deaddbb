if(TARGET perfsim-bench)
	add_dependencies(bench-command_test perfsim-bench)
	target_compile_definitions(bench-command_test PRIVATE HAVE_BENCH)
endif()
