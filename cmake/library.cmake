# libperfsim: every file of sim/, src/kernel/ and src/user/, compiled once for both libraries.

pkg_check_modules(PERFSIM_DEPS REQUIRED IMPORTED_TARGET liburcu-bp libtraceevent)
pkg_check_modules(PERFSIM_HWLOC REQUIRED hwloc) # headers only: it is loaded on first use

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS sim/*.c src/kernel/*.c src/user/*.c)
# These are libraries of their own, which a program has to ask for.
list(FILTER library_sources EXCLUDE REGEX "/(sim/jemalloc|src/user/intercept)/")

# What it takes to include a private header.
add_library(perfsim_private INTERFACE)
target_include_directories(perfsim_private INTERFACE
	${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
# This inlines the RCU read side. UBSan would then report that liburcu 0.13 misaligns its readers.
if(NOT PERFSIM_SANITIZE MATCHES undefined)
	target_compile_definitions(perfsim_private INTERFACE _LGPL_SOURCE)
endif()
if(PERFSIM_SANITIZE MATCHES thread)
	target_compile_definitions(perfsim_private INTERFACE PERFSIM_TSAN)
endif()
target_link_libraries(perfsim_private INTERFACE PkgConfig::PERFSIM_DEPS)

add_library(perfsim_objects OBJECT ${library_sources})
set_target_properties(perfsim_objects PROPERTIES
	POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_compile_options(perfsim_objects PRIVATE
	-ftls-model=initial-exec -fno-semantic-interposition -fno-plt)
target_compile_definitions(perfsim_objects PRIVATE PERFSIM_BUILD_VERSION="${PROJECT_VERSION}")
target_include_directories(perfsim_objects PRIVATE ${PERFSIM_HWLOC_INCLUDE_DIRS})
target_link_libraries(perfsim_objects PRIVATE perfsim_private)

add_library(perfsim SHARED $<TARGET_OBJECTS:perfsim_objects>)
add_library(perfsim_static STATIC $<TARGET_OBJECTS:perfsim_objects>)
add_library(perfsim::perfsim ALIAS perfsim)
add_library(perfsim::static ALIAS perfsim_static)
set_target_properties(perfsim PROPERTIES
	VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
	LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/perfsim.map)
set_target_properties(perfsim_static PROPERTIES OUTPUT_NAME perfsim EXPORT_NAME static)
target_link_options(perfsim PRIVATE
	LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/perfsim.map LINKER:-Bsymbolic-functions)

foreach(library perfsim perfsim_static)
	target_include_directories(${library} PUBLIC
		$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
		$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
	target_link_libraries(${library} PRIVATE
		PkgConfig::PERFSIM_DEPS Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
