/*
 * The recordings, and what perf script showed of wide.data on the machine that made it.
 */
#ifndef TESTS_PLAYBACK_RECORDINGS_H
#define TESTS_PLAYBACK_RECORDINGS_H

#define RECORDINGS SOURCE_DIR "/tests/playback/recordings/"
#define WIDE RECORDINGS "wide.data"

enum {
	WIDE_CPUS = 3,
	WIDE_CLOCKS = 143,
	WIDE_SWITCHES = 124,
	WIDE_SWITCHES_TO_HELPER = 23,
	WIDE_WORKLOAD = 155,	   /* its pid */
	WIDE_WORKLOAD_CLOCKS = 48, /* with its child and their threads, before their EXITs */
	WIDE_HELPER = 158,	   /* the tid of its thread, whose first tick on CPU 0 is below */
};

#define WIDE_HELPER_TIME 26177273652
#define WIDE_HELPER_IP 0xffffffff81cefce8
#define WIDE_LAST_SAMPLE_TIME 26912213560

#endif
