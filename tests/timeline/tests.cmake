set(browser_sources browser.c chromium.c firefox.c site.c)
list(TRANSFORM browser_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
add_library(test_browser STATIC ${browser_sources})
target_link_libraries(test_browser PUBLIC test_support)
foreach(name page looks firefox)
	target_link_libraries(timeline-${name}_test PRIVATE test_browser)
	# A browser is many processes, and suffers most from a busy machine.
	set_tests_properties(timeline-${name} PROPERTIES LABELS browser ENVIRONMENT CK_TIMEOUT_MULTIPLIER=5)
endforeach()

foreach(name page looks firefox timeline mistakes)
	add_dependencies(timeline-${name}_test perfsim_command)
endforeach()
foreach(part outputs questions our-names linux-names points)
	add_test(NAME timeline-${part} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
		COMMAND ${CMAKE_CURRENT_LIST_DIR}/docs.sh ${part} ${command_dir})
	set_tests_properties(timeline-${part} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
