# perfsim-bench: every file of bench/. It is not installed, and sanitizer builds go without it.

if(NOT PERFSIM_BENCH OR PERFSIM_SANITIZE)
	return()
endif()

pkg_check_modules(PERFSIM_LTTNG IMPORTED_TARGET lttng-ust>=2.13)
if(NOT PERFSIM_LTTNG_FOUND)
	message(STATUS "perfsim-bench is left out: it needs LTTng-UST 2.13 (liblttng-ust-dev)")
	return()
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
add_executable(perfsim-bench ${bench_sources} src/cli/cli.c)
target_include_directories(perfsim-bench PRIVATE ${PROJECT_SOURCE_DIR})
# A loop of under a nanosecond takes twice as long if it happens to straddle a cache line.
target_compile_options(perfsim-bench PRIVATE -falign-functions=64)
target_link_libraries(perfsim-bench PRIVATE perfsim perfsim_jemalloc
	PkgConfig::PERFSIM_LTTNG PkgConfig::PERFSIM_DEPS Threads::Threads ${CMAKE_DL_LIBS} m)
