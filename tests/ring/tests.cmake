file(GLOB trial_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/trials/*.c)
target_sources(ring-trials_test PRIVATE ${trial_sources})
