# find_package(perfsim) gives perfsim::perfsim, perfsim::static, perfsim::intercept and
# perfsim::jemalloc.

# Only perfsim::static needs these, so their absence is no error here.
find_package(Threads QUIET)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
	pkg_check_modules(PERFSIM_DEPS QUIET IMPORTED_TARGET liburcu-bp libtraceevent)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/perfsim-targets.cmake)
