target_sources(timeline-page_test PRIVATE ${CMAKE_CURRENT_LIST_DIR}/browser.c)

add_dependencies(timeline-page_test perfsim_command)
add_dependencies(timeline-timeline_test perfsim_command)
foreach(part outputs questions our-names linux-names points)
	add_test(NAME timeline-${part} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
		COMMAND ${CMAKE_CURRENT_LIST_DIR}/docs.sh ${part} ${command_dir})
	set_tests_properties(timeline-${part} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
