# The two programs that bench/try.sh builds on each side's library.

cmake_path(SET try_root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
file(GLOB try_sources CONFIGURE_DEPENDS ${try_root}/bench/try/*.c)
list(FILTER try_sources EXCLUDE REGEX "/trials\\.c$")
set(borrowed ask event files measure question records report stage traced)
list(TRANSFORM borrowed REPLACE ".+" "${try_root}/bench/\\0.c")
file(GLOB trial_sources CONFIGURE_DEPENDS ${try_root}/src/cli/trials/*.c)

add_executable(perfsim-try ${try_sources} ${borrowed} ${try_root}/src/cli/cli.c
	${try_root}/sim/single_step.c)
add_executable(perfsim-trials ${try_root}/bench/try/trials.c ${trial_sources})
foreach(program perfsim-try perfsim-trials)
	target_include_directories(${program} PRIVATE ${try_root})
	target_link_libraries(${program} PRIVATE perfsim Threads::Threads m)
endforeach()
