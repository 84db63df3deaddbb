# perfsim::intercept: every file of src/intercept/. It defines calls of libc, and gets them by
# being loaded before libc. A sanitizer's runtime comes earlier still, so it goes on seeing them.

file(GLOB intercept_sources CONFIGURE_DEPENDS src/intercept/*.c)

add_library(perfsim_intercept SHARED ${intercept_sources})
add_library(perfsim::intercept ALIAS perfsim_intercept)
set_target_properties(perfsim_intercept PROPERTIES
	OUTPUT_NAME perfsim-intercept EXPORT_NAME intercept C_VISIBILITY_PRESET hidden
	VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH "$ORIGIN")
# The two macros would have libc's headers redefine or rename the calls.
target_compile_options(perfsim_intercept PRIVATE
	-U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -ftls-model=initial-exec)
target_include_directories(perfsim_intercept PRIVATE
	${PROJECT_SOURCE_DIR} ${PERFSIM_DEPS_INCLUDE_DIRS})
target_link_libraries(perfsim_intercept PUBLIC perfsim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(perfsim_intercept PRIVATE ${never_unload}) # libperfsim keeps its functions
use_version_map(perfsim_intercept perfsim-intercept)

# A program whose perf calls are all made by its shared libraries names nothing of this one.
target_link_options(perfsim_intercept INTERFACE
	"LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:perfsim::intercept>,--pop-state")

# With the archive as well, a program would hold two simulators. This makes CMake refuse that.
set_target_properties(perfsim_intercept PROPERTIES
	INTERFACE_PERFSIM_LINKAGE shared COMPATIBLE_INTERFACE_STRING PERFSIM_LINKAGE)
set_target_properties(perfsim_archive PROPERTIES
	INTERFACE_PERFSIM_LINKAGE static COMPATIBLE_INTERFACE_STRING PERFSIM_LINKAGE)
