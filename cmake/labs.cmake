# The labs: the files of labs/ go into the command, as rows for src/cli/lab/labs.c to include.

file(GLOB lab_files CONFIGURE_DEPENDS labs/lab*)
perfsim_embed(lab_files.inc src/cli/lab/labs.c ${lab_files})

# A student's code is loaded into the command, and calls these: see src/cli/lab/answer.h.
target_link_options(perfsim_command PRIVATE "LINKER:--export-dynamic-symbol=__wrap_*")
