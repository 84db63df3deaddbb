# The targets "package" (a .deb) and "package_source" (a .tar.gz).

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The perfsim authors")
set(CPACK_PACKAGE_DESCRIPTION "It gives the same answers as Linux 6.12 and the same bytes on every run,
with no root. This package has the library, its headers and the command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# No binary names these: hwloc is loaded on first use, and only the archive needs the other two.
# The labs run gcc.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6-dev, libhwloc15 (>= 2.5)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "liburcu-dev, libtraceevent-dev, gcc")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME perfsim-${PROJECT_VERSION})
set(CPACK_VERBATIM_VARIABLES ON)
string(REGEX REPLACE "[][+.*?^$()|]" "\\\\\\0" source_pattern ${PROJECT_SOURCE_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(\\.git(/|$)|build|perf\\.data)")

include(CPack)
