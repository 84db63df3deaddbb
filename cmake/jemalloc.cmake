# perfsim::jemalloc. Being a shared library that only needs libjemalloc.so, it leaves the program's
# malloc alone. Sanitizer builds go without: they cannot see its blocks.

if(PERFSIM_SANITIZE)
	return()
endif()

pkg_check_modules(PERFSIM_JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)

add_library(perfsim_jemalloc SHARED sim/jemalloc/arenas.c)
add_library(perfsim::jemalloc ALIAS perfsim_jemalloc)
set_target_properties(perfsim_jemalloc PROPERTIES
	OUTPUT_NAME perfsim-jemalloc EXPORT_NAME jemalloc C_VISIBILITY_PRESET hidden
	VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(perfsim_jemalloc PRIVATE ${PROJECT_SOURCE_DIR} PUBLIC
	$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
	$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(perfsim_jemalloc INTERFACE PERFSIM_WITH_JEMALLOC)
target_link_libraries(perfsim_jemalloc PRIVATE PkgConfig::PERFSIM_JEMALLOC)
target_link_options(perfsim_jemalloc PRIVATE ${never_unload}) # libperfsim keeps its functions
use_version_map(perfsim_jemalloc perfsim-jemalloc)
