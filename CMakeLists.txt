cmake_minimum_required(VERSION 3.21)
project(perfsim VERSION 0.1.0 LANGUAGES C
	DESCRIPTION "The kernel side of Linux perf and tracepoints, on simulated CPUs")

option(PERFSIM_COMMAND "Build the command and perfsim::jemalloc, and install" ${PROJECT_IS_TOP_LEVEL})
option(PERFSIM_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(PERFSIM_BENCH "Build perfsim-bench" ${PROJECT_IS_TOP_LEVEL})
option(PERFSIM_WERROR "Treat warnings as errors" OFF)
set(PERFSIM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${PERFSIM_WERROR}>:-Werror>
	"$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(NOT PROJECT_IS_TOP_LEVEL)
	add_compile_options(-w) # a parent's -pedantic and -Werror are for its own code
endif()
if(PERFSIM_SANITIZE)
	add_compile_options(-fsanitize=${PERFSIM_SANITIZE} -fno-sanitize-recover=all
		-fno-omit-frame-pointer)
	add_link_options(-fsanitize=${PERFSIM_SANITIZE})
	# gcc cannot exempt liburcu alone, as sim/rcu.h has clang do.
	add_compile_options($<$<C_COMPILER_ID:GNU>:-fno-sanitize=alignment>)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

include(cmake/embed.cmake)
include(cmake/library.cmake)
include(cmake/intercept.cmake)

if(PERFSIM_COMMAND OR PERFSIM_TESTS OR PERFSIM_BENCH)
	include(cmake/jemalloc.cmake)
	include(cmake/command.cmake)
	include(cmake/labs.cmake)
	include(cmake/bench.cmake)
	include(cmake/install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
	include(cmake/package.cmake)
endif()

if(PERFSIM_TESTS)
	enable_testing()
	add_subdirectory(tests)
	add_subdirectory(examples)
endif()
