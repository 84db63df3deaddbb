# dlclose() of each library, and of a user's plugin that holds the archive.

add_executable(unload ${CMAKE_CURRENT_LIST_DIR}/unload.c)
target_include_directories(unload PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(unload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

file(GENERATE OUTPUT plugin.c CONTENT
	"#include <perfsim/perfsim.h>\nconst char *(*const version)(void) = perfsim_version;\n")
add_library(unload_plugin MODULE ${CMAKE_CURRENT_BINARY_DIR}/plugin.c)
target_link_libraries(unload_plugin PRIVATE perfsim::static)

add_test(NAME unload-library COMMAND unload $<TARGET_FILE:perfsim>)
add_test(NAME unload-plugin COMMAND unload $<TARGET_FILE:unload_plugin>)
add_test(NAME unload-intercept COMMAND unload $<TARGET_FILE:perfsim> $<TARGET_FILE:perfsim_intercept>)
if(TARGET perfsim_jemalloc)
	add_test(NAME unload-jemalloc COMMAND unload $<TARGET_FILE:perfsim> $<TARGET_FILE:perfsim_jemalloc>)
	# jemalloc's thread-local data is more than glibc keeps for libraries that are loaded late.
	set_tests_properties(unload-jemalloc PROPERTIES
		ENVIRONMENT GLIBC_TUNABLES=glibc.rtld.optional_static_tls=8192)
endif()
