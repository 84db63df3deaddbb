# The labs: the files of labs/ go into the command, as rows for src/cli/lab/labs.c to include.

file(GLOB lab_files CONFIGURE_DEPENDS labs/lab*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lab_files})
set(rows "")
foreach(file ${lab_files})
	get_filename_component(name ${file} NAME)
	file(READ ${file} text HEX)
	string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
	string(APPEND rows "{ \"${name}\", \"${text}\" },\n")
endforeach()
file(CONFIGURE OUTPUT generated/lab_files.inc CONTENT "${rows}" @ONLY)
set_source_files_properties(src/cli/lab/labs.c PROPERTIES
	INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)

# A student's code is loaded into the command, and calls these: see src/cli/lab/answer.h.
target_link_options(perfsim_command PRIVATE "LINKER:--export-dynamic-symbol=__wrap_*")
