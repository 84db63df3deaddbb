# Each NAME.c is a whole program that checks its own results: the target and test example-NAME.

file(GLOB example_sources CONFIGURE_DEPENDS *.c)
foreach(source ${example_sources})
	get_filename_component(name ${source} NAME_WE)
	add_executable(example-${name} ${source})
	set_target_properties(example-${name} PROPERTIES OUTPUT_NAME ${name})
	target_compile_options(example-${name} PRIVATE -UNDEBUG)
	target_link_libraries(example-${name} PRIVATE perfsim::perfsim)
	add_test(NAME example-${name} COMMAND example-${name})
endforeach()

target_link_libraries(example-intercept PRIVATE perfsim::intercept)
