add_dependencies(labs-command_test perfsim_command)

if(PERFSIM_SANITIZE)
	set(is_sanitized 1)
endif()

# The command builds an answer with the host's gcc, and then loads it.
foreach(lab RANGE 1 6)
	add_test(NAME labs-lab${lab} COMMAND ${CMAKE_CURRENT_LIST_DIR}/answers.sh
		${command_dir}/perfsim ${lab} $<BOOL:${CMAKE_CROSSCOMPILING}> ${is_sanitized})
	set_tests_properties(labs-lab${lab} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# It is never built: it tells clang-tidy and editors where the answers' headers are.
file(GLOB answers CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/answers/*.c)
add_library(lab_answers OBJECT EXCLUDE_FROM_ALL ${answers})
target_include_directories(lab_answers PRIVATE ${PROJECT_SOURCE_DIR}/labs)
target_compile_options(lab_answers PRIVATE -w)
