# What bench/try.sh builds: the library of the tree at TREE, and this folder's programs on top of it.
cmake_minimum_required(VERSION 3.21)
project(perfsim_try LANGUAGES C)

set(CMAKE_C_STANDARD 11)
add_compile_definitions(_GNU_SOURCE)
# Aligned functions keep a change to one from moving all the rest within their cache lines. The
# padding that aligns a loop is executed, and would be counted among a patch's instructions.
add_compile_options(-O2 -g1 -falign-functions=64 -falign-loops=1
	-ffile-prefix-map=${TREE}/= -ffile-prefix-map=${CMAKE_BINARY_DIR}=.)

# All that runs goes in one folder, which works wherever it is copied.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/side)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/side)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)

find_package(Threads REQUIRED)
add_subdirectory(${TREE} tree EXCLUDE_FROM_ALL)
include(programs.cmake)
target_compile_options(perfsim-try PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/older.h)
