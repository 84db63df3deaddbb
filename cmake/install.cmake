# Installing: the command, the libraries, and their descriptions for CMake and pkg-config.
# Every description finds the rest by a relative path, so an installed tree can be moved.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/perfsim)
set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_include ${pc_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(install_pc name description libs libs_private)
	configure_file(cmake/perfsim.pc.in ${name}.pc @ONLY)
	install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install(TARGETS perfsim_command)
install(TARGETS perfsim perfsim_archive perfsim_intercept EXPORT perfsim)
install(DIRECTORY include/perfsim TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.png PATTERN *.svg)
install(DIRECTORY examples TYPE DOC FILES_MATCHING PATTERN *.c PATTERN *.cc PATTERN *.h
	PATTERN *.go PATTERN *.rs PATTERN *.py)
install(FILES docs/perfsim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

list(JOIN PERFSIM_DEPS_LDFLAGS " " dependencies)
string(APPEND dependencies " -pthread -ldl -Wl,-z,nodelete")
install_pc(perfsim "${PROJECT_DESCRIPTION}" -lperfsim "${dependencies}")
# The linker prefers libperfsim.so to the archive, unless the whole program is static.
install_pc(perfsim-static "perfsim, from its archive" "-l:libperfsim.a ${dependencies}" "")
# One word, so that pkg-config cannot move the library away from its flags.
install_pc(perfsim-intercept "perfsim behind libc's calls"
	"-Wl,--push-state,--no-as-needed,-lperfsim-intercept,--pop-state -lperfsim" "")

if(TARGET perfsim_jemalloc)
	install(TARGETS perfsim_jemalloc EXPORT perfsim)
	install_pc(perfsim-jemalloc "perfsim's jemalloc allocator" -lperfsim-jemalloc "")
endif()

write_basic_package_version_file(perfsim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT perfsim NAMESPACE perfsim:: FILE perfsim-targets.cmake DESTINATION ${package_dir})
install(FILES cmake/perfsim-config.cmake ${PROJECT_BINARY_DIR}/perfsim-config-version.cmake
	DESTINATION ${package_dir})
