target_sources(timeline-page_test PRIVATE ${CMAKE_CURRENT_LIST_DIR}/browser.c)
# The page is the same bytes in every build, so a sanitizer has nothing to add to this test.
if(PERFSIM_SANITIZE)
	set_tests_properties(timeline-page PROPERTIES DISABLED TRUE)
endif()

add_dependencies(timeline-page_test perfsim_command)
add_dependencies(timeline-timeline_test perfsim_command)
foreach(part outputs our-names linux-names points)
	add_test(NAME timeline-${part} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
		COMMAND ${CMAKE_CURRENT_LIST_DIR}/docs.sh ${part} ${command_dir})
	set_tests_properties(timeline-${part} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
