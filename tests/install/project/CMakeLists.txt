# A user's project, built against an installed perfsim.
cmake_minimum_required(VERSION 3.21)
project(user C)

find_package(perfsim 0.1 REQUIRED)

add_executable(with_shared main.c)
target_link_libraries(with_shared PRIVATE perfsim::perfsim perfsim::jemalloc)

add_executable(with_static main.c)
target_link_libraries(with_static PRIVATE perfsim::static)
