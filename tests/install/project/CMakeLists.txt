# A user's project, built against an installed perfsim, or with GIT_URL, against one that it fetches.
cmake_minimum_required(VERSION 3.21)
project(user C)

if(GIT_URL)
	add_compile_options(-pedantic-errors -Wconversion -Werror)
	include(FetchContent)
	FetchContent_Declare(perfsim GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
	FetchContent_MakeAvailable(perfsim)
	set_property(DIRECTORY PROPERTY COMPILE_OPTIONS "") # perfsim alone had to bear those
else()
	find_package(perfsim 0.1 REQUIRED)
	add_executable(with_jemalloc main.c)
	target_link_libraries(with_jemalloc PRIVATE perfsim::perfsim perfsim::jemalloc)
endif()

add_executable(first first.c)
target_link_libraries(first PRIVATE perfsim::perfsim)

add_executable(with_static main.c)
target_link_libraries(with_static PRIVATE perfsim::static)

add_executable(with_intercept intercept.c)
target_link_options(with_intercept PRIVATE LINKER:--as-needed)
target_link_libraries(with_intercept PRIVATE perfsim::intercept)
