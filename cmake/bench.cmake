# The programs of bench/. None is installed, and sanitizer builds go without them.

# This one is for a guest that may have no libraries, so it is linked whole, and only when asked for.
add_executable(perfsim-count-linux EXCLUDE_FROM_ALL bench/linux/count.c)
target_include_directories(perfsim-count-linux PRIVATE ${PROJECT_SOURCE_DIR} include)
target_link_libraries(perfsim-count-linux PRIVATE -static $<TARGET_OBJECTS:perfsim_objects>
	${PERFSIM_DEPS_STATIC_LDFLAGS} Threads::Threads)
add_dependencies(perfsim-count-linux perfsim_objects)

if(NOT PERFSIM_BENCH OR PERFSIM_SANITIZE)
	return()
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
list(FILTER bench_sources EXCLUDE REGEX "/lttng\\.c$")
add_executable(perfsim-bench ${bench_sources} src/cli/cli.c src/cli/played.c)
target_include_directories(perfsim-bench PRIVATE ${PROJECT_SOURCE_DIR})
# A loop of under a nanosecond takes twice as long if it happens to straddle a cache line.
target_compile_options(perfsim-bench PRIVATE -falign-functions=64)
target_link_libraries(perfsim-bench PRIVATE perfsim perfsim_jemalloc
	PkgConfig::PERFSIM_DEPS Threads::Threads ${CMAKE_DL_LIBS} m)

pkg_check_modules(PERFSIM_LTTNG IMPORTED_TARGET lttng-ust>=2.13)
if(PERFSIM_LTTNG_FOUND)
	target_sources(perfsim-bench PRIVATE bench/lttng.c)
	target_compile_definitions(perfsim-bench PRIVATE HAVE_LTTNG)
	target_link_libraries(perfsim-bench PRIVATE PkgConfig::PERFSIM_LTTNG)
else()
	message(STATUS "perfsim-bench lacks some peers: they need LTTng-UST 2.13 (liblttng-ust-dev)")
endif()

include(bench/try/programs.cmake)

# The case grow-run-threads starts this program under the command.
add_executable(bench-threads bench/programs/threads.c)
target_link_libraries(bench-threads PRIVATE Threads::Threads)
add_dependencies(perfsim-bench bench-threads perfsim_command)
set_property(SOURCE bench/growth_run.c PROPERTY COMPILE_DEFINITIONS
	COMMAND_PATH="$<TARGET_FILE:perfsim_command>" THREADS_PATH="$<TARGET_FILE:bench-threads>")

# The counts- cases start this one under it, and have cc1 compile a test's program.
add_executable(bench-count bench/programs/count.c)
add_dependencies(perfsim-bench bench-count)
set_property(SOURCE bench/counts.c PROPERTY COMPILE_DEFINITIONS
	COMMAND_PATH="$<TARGET_FILE:perfsim_command>" COUNT_PATH="$<TARGET_FILE:bench-count>"
	COMPILED_PATH="${PROJECT_SOURCE_DIR}/tests/run/programs/generated.c")
