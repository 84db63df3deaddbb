# The perfsim command: every file of src/cli/, and the supervisor in src/run/.

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.c)
# The supervisor knows one architecture's registers.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
	file(GLOB_RECURSE run_sources CONFIGURE_DEPENDS src/run/*.c)
	list(APPEND command_sources ${run_sources} sim/index.c)
	find_library(PERFSIM_ZYDIS Zydis)
	if(NOT PERFSIM_ZYDIS)
		message(FATAL_ERROR "The command needs Zydis 4: install libzydis-dev.")
	endif()
endif()
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

# The lessons are programs of examples/, here compiled without their main().
file(GLOB lesson_sources CONFIGURE_DEPENDS examples/lesson*.c)
file(GLOB course_sources CONFIGURE_DEPENDS src/cli/course/*.c)
set_source_files_properties(${lesson_sources} ${course_sources} src/cli/lesson.c PROPERTIES
	COMPILE_DEFINITIONS LESSON_WITHOUT_MAIN)
file(GLOB course_files CONFIGURE_DEPENDS docs/lessons/*.md docs/glossary.md src/cli/course/page/*)
perfsim_embed(course_files.inc src/cli/course/lessons.c ${course_files} ${lesson_sources})
pkg_check_modules(PERFSIM_MD4C IMPORTED_TARGET md4c-html)
if(NOT PERFSIM_MD4C_FOUND)
	message(FATAL_ERROR "The command needs md4c: install libmd4c-dev and libmd4c-html0-dev.")
endif()

add_executable(perfsim_command ${command_sources} ${lesson_sources})
set_target_properties(perfsim_command PROPERTIES
	OUTPUT_NAME perfsim INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
target_include_directories(perfsim_command PRIVATE ${PROJECT_SOURCE_DIR} ${PERFSIM_DEPS_INCLUDE_DIRS})
target_link_libraries(perfsim_command PRIVATE perfsim ${PERFSIM_ZYDIS} PkgConfig::PERFSIM_MD4C
	$<TARGET_NAME_IF_EXISTS:perfsim_jemalloc>)
