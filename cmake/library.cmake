# libperfsim: every file of sim/, src/kernel/ and src/user/, compiled once for both libraries.

pkg_check_modules(PERFSIM_DEPS REQUIRED IMPORTED_TARGET liburcu-bp libtraceevent)
pkg_check_modules(PERFSIM_HWLOC REQUIRED hwloc>=2.5) # headers only: it is loaded on first use

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS sim/*.c src/kernel/*.c src/user/*.c)
# This is a library of its own, which a program has to ask for.
list(FILTER library_sources EXCLUDE REGEX "/sim/jemalloc/")

# Give @target's symbols the versions that cmake/@name.map lists.
function(use_version_map target name)
	set(map ${PROJECT_SOURCE_DIR}/cmake/${name}.map)
	set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map})
	target_link_options(${target} PRIVATE LINKER:--version-script=${map})
endfunction()

# dlclose() must leave the code in place: threads run it as they end, and so does liburcu's.
set(never_unload LINKER:-z,nodelete)

# What it takes to include a private header.
add_library(perfsim_private INTERFACE)
target_include_directories(perfsim_private INTERFACE
	${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(perfsim_private INTERFACE _LGPL_SOURCE) # inlines the RCU read side
target_link_libraries(perfsim_private INTERFACE PkgConfig::PERFSIM_DEPS)

add_library(perfsim_objects OBJECT ${library_sources})
set_target_properties(perfsim_objects PROPERTIES
	POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# Whatever the build asks, these are machine code: objcopy, below, cannot hide a name in anything else.
target_compile_options(perfsim_objects PRIVATE
	-ftls-model=initial-exec -fno-semantic-interposition -fno-plt -fno-lto)
target_compile_definitions(perfsim_objects PRIVATE PERFSIM_BUILD_VERSION="${PROJECT_VERSION}")
target_include_directories(perfsim_objects PRIVATE ${PERFSIM_HWLOC_INCLUDE_DIRS})
target_link_libraries(perfsim_objects PRIVATE perfsim_private)

# The archive holds one object in which only the perfsim_ names are global, so that a program can
# have a mutex_lock() of its own.
add_custom_command(OUTPUT perfsim.o
	COMMAND ${CMAKE_LINKER} -r -o perfsim.o $<TARGET_OBJECTS:perfsim_objects>
	COMMAND ${CMAKE_OBJCOPY} --localize-hidden perfsim.o
	DEPENDS perfsim_objects $<TARGET_OBJECTS:perfsim_objects>
	COMMENT "Hiding the private names of libperfsim.a" COMMAND_EXPAND_LISTS)

# Our own tests link this one, which hides nothing.
add_library(perfsim_static STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:perfsim_objects>)

add_library(perfsim SHARED $<TARGET_OBJECTS:perfsim_objects>)
add_library(perfsim_archive STATIC perfsim.o)
add_library(perfsim::perfsim ALIAS perfsim)
add_library(perfsim::static ALIAS perfsim_archive)
set_target_properties(perfsim PROPERTIES
	VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(perfsim_archive PROPERTIES
	OUTPUT_NAME perfsim EXPORT_NAME static LINKER_LANGUAGE C)
target_link_options(perfsim PRIVATE LINKER:-Bsymbolic-functions ${never_unload})
target_link_options(perfsim_archive INTERFACE ${never_unload})
use_version_map(perfsim perfsim)

foreach(library perfsim perfsim_archive perfsim_static)
	target_include_directories(${library} PUBLIC
		$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
		$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
	target_link_libraries(${library} PRIVATE
		PkgConfig::PERFSIM_DEPS Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

perfsim_embed(timeline_page.inc src/user/timeline/html.c src/user/timeline/page/page.html)
