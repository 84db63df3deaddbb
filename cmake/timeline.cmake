# The timeline's page, with its style and scripts put in, as bytes for html.c to include.

set(page_dir ${PROJECT_SOURCE_DIR}/src/user/timeline/page)
file(READ ${page_dir}/page.html page)
foreach(part page.css state.js lanes.js panels.js page.js)
	file(READ ${page_dir}/${part} text)
	string(REPLACE "/* ${part} */" "${text}" page "${page}")
	set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
		${page_dir}/page.html ${page_dir}/${part})
endforeach()

string(HEX "${page}" page)
string(REGEX REPLACE "(..)" "0x\\1," page "${page}")
file(CONFIGURE OUTPUT generated/timeline_page.inc CONTENT "${page}\n")
set_source_files_properties(src/user/timeline/html.c PROPERTIES
	INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
