/*
 * What each named point means, in a sentence. docs/points.md has the same rows, and a test holds
 * both against the source.
 */
#include "src/user/timeline/timeline.h"

#include <string.h>

const struct phrase timeline_phrases[] = {
	/* A hit */
	{ "hit.begin", NOTABLE, ROLE_TRACEPOINT, "The tracepoint {subject} fires." },
	{ "hit.masked", 0, ROLE_NONE,
	  "The hit masks interrupts, since this design has only one buffer outside NMIs." },
	{ "hit.probe", OF_TRACEPOINT, ROLE_NONE,
	  "The hit calls {b:a probe of the program's|perf's probe}." },
	{ "hit.list", OF_TRACEPOINT, ROLE_NONE,
	  "The hit looks for the events that watch {subject} on this CPU." },
	{ "hit.skipped", OF_EVENT, ROLE_NONE, "The hit examines event {a} ({subject}) in vain." },
	{ "recursion.acquired", 0, ROLE_NONE, "The hit takes the {context}'s recursion guard." },
	{ "recursion.refused", NOTABLE, ROLE_NONE,
	  "The {context}'s guard is taken already, so this hit is dropped." },
	{ "record.begun", OF_TRACEPOINT, ROLE_BUFFER,
	  "The hit begins a record of {b} bytes in buffer {n}." },
	{ "record.header", OF_TRACEPOINT, ROLE_BUFFER,
	  "The header is in buffer {n}, but the fields are not yet." },
	{ "record.filled", OF_TRACEPOINT, ROLE_BUFFER,
	  "The {context}'s record in buffer {n} is complete." },
	{ "event.visited", OF_EVENT, ROLE_NONE, "The hit is offered to event {a}." },
	{ "event.filtered", OF_EVENT, ROLE_NONE,
	  "Event {a} filters the hit out: no count, and no sample." },
	{ "event.counted", OF_EVENT, ROLE_NONE, "Event {a} counts the hit, which makes {b}." },
	{ "recursion.released", 0, ROLE_NONE,
	  "The hit releases the {context}'s guard and buffer." },
	{ "hit.unmasking", 0, ROLE_NONE, "The hit allows interrupts again." },
	{ "hit.end", 0, ROLE_TRACEPOINT, "The hit of {subject} is over." },

	/* Samples and the ring */
	{ "event.overflow", OF_EVENT, ROLE_NONE,
	  "Event {a} reaches its period of {b}, so a sample is due." },
	{ "sample.timestamped", OF_EVENT, ROLE_NONE,
	  "A sample for event {a} begins{b:|, and reads the clock}." },
	{ "ring.reserving", 0, ROLE_RING,
	  "The {context} sees room for {b} bytes at {a} in ring {n}, and goes to claim it." },
	{ "ring.reserved", 0, ROLE_RING, "The {context} reserves bytes {a} to {a+b} of ring {n}." },
	{ "sample.written", OF_EVENT, ROLE_RING, "The {context} writes its sample into ring {n}." },
	{ "ring.nested", NOTABLE, ROLE_RING,
	  "The {context} is not the outermost of the {a} writers: publishing is not its job." },
	{ "ring.publishing", 0, ROLE_RING, "The {context} is about to publish the head {a}." },
	{ "ring.published", 0, ROLE_RING,
	  "The {context} publishes the head: the reader may read up to {a}." },
	{ "ring.lost", OF_EVENT | NOTABLE, ROLE_RING,
	  "Ring {n} is full or paused, so a record of event {a} is lost." },
	{ "ring.wakeup", OF_EVENT, ROLE_RING,
	  "The reader of ring {n} is due a wakeup, which an interrupt will deliver." },
	{ "ring.attached", OF_EVENT, ROLE_RING, "Event {a} gets ring {n}, of {b} bytes." },
	{ "ring.detached", OF_EVENT, ROLE_RING, "Event {a} lets go of ring {n}." },

	/* ftrace's ring */
	{ "ftrace.sized", 0, ROLE_PAGES,
	  "ftrace's ring on CPU {a} gets {b} pages, and one for its reader." },
	{ "ftrace.reserving", 0, ROLE_PAGES,
	  "The {context} has read the clock, and goes to claim {b} bytes at {place}." },
	{ "ftrace.stamping", 0, ROLE_PAGES,
	  "The {context} has moved the tail, and has yet to store its time a second time." },
	{ "ftrace.timed", NOTABLE, ROLE_PAGES,
	  "The {context} puts {b:a time extension|an absolute time} before its event, since"
	  " {b:the delta is too long|it cannot know the time of the last}." },
	{ "ftrace.reserved", 0, ROLE_PAGES,
	  "The {context} reserves {b} bytes of ftrace's ring, at {place}." },
	{ "ftrace.nested", NOTABLE, ROLE_PAGES,
	  "The {context} has written its event, but it is not the outermost writer: "
	  "committing is not its job." },
	{ "ftrace.recursed", NOTABLE, ROLE_PAGES,
	  "The {context} is writing to ftrace's ring already, so this event is refused." },
	{ "ftrace.committing", 0, ROLE_PAGES, "The {context} is about to move commit to {place}." },
	{ "ftrace.committed", 0, ROLE_PAGES,
	  "The {context} commits: the reader may read up to {place}." },
	{ "ftrace.padded", 0, ROLE_PAGES,
	  "The event does not fit, so the {b} bytes from {place} become padding." },
	{ "ftrace.overwriting", 0, ROLE_PAGES,
	  "The ring is full, and the {context} goes to take its oldest page, page {a}." },
	{ "ftrace.overwritten", NOTABLE, ROLE_PAGES,
	  "The {context} takes page {a} to write over. Its {b} events are lost." },
	{ "ftrace.dropped", NOTABLE, ROLE_PAGES,
	  "{b:ftrace's ring is full|The next page has an event that is not committed}, so the "
	  "{context}'s event is lost." },
	{ "ftrace.moving", 0, ROLE_PAGES, "The {context} is about to move the tail to page {a}." },
	{ "ftrace.moved", NOTABLE, ROLE_PAGES, "The {context} moves the tail to page {a}." },
	{ "ftrace.wakeup", 0, ROLE_PAGES,
	  "The reader of ftrace's ring is due a wakeup, which an interrupt will deliver." },
	{ "ftrace.swapping", 0, ROLE_PAGES, "The reader goes to take page {a} out of the ring." },
	{ "ftrace.swapped", NOTABLE, ROLE_PAGES,
	  "The reader swaps its own page for page {a}, which no writer can now overwrite." },
	{ "ftrace.consumed", 0, ROLE_PAGES, "The reader has read up to {place}." },
	{ "ftrace.copied", 0, ROLE_PAGES,
	  "A reader that consumes nothing copies bytes {a} to {b} of a page." },
	{ "ftrace.reset", NOTABLE, ROLE_PAGES, "ftrace's ring on CPU {a} is emptied." },

	/* Events and counters */
	{ "event.opened", OF_EVENT, ROLE_EVENT, "Event {a} is open, on {subject}." },
	{ "event.state", OF_EVENT, ROLE_EVENT, "Event {a} ({subject}) is now {state}." },
	{ "event.reset", OF_EVENT, ROLE_NONE, "The count of event {a} goes back to 0." },
	{ "event.closing", OF_EVENT | NOTABLE, ROLE_NONE, "Event {a} is being closed." },
	{ "list.added", OF_EVENT, ROLE_NONE, "Event {a} goes on this CPU's list for {subject}." },
	{ "list.removing", OF_EVENT, ROLE_NONE,
	  "Event {a} comes off this CPU's list for {subject}." },
	{ "counter.assigned", OF_EVENT, ROLE_NONE, "Event {a} ({subject}) gets counter {b}." },
	{ "counter.read", OF_EVENT, ROLE_NONE,
	  "The counter of event {a} ({subject}) is read: {b} so far." },
	{ "counter.released", OF_EVENT, ROLE_NONE,
	  "Event {a} ({subject}) gives up its counter, with {b} so far." },
	{ "group.refused", OF_EVENT, ROLE_NONE,
	  "There is no counter for event {a} ({subject}), so it {b:waits|fails}." },
	{ "group.rotated", OF_EVENT, ROLE_NONE,
	  "Event {a} ({subject}) goes to the back of the queue." },
	{ "cpu.tick", NOTABLE, ROLE_NONE, "The timer ticks." },

	/* AUX areas */
	{ "aux.mapped", OF_EVENT, ROLE_AUX, "Event {a} gets AUX area {n}, of {b} bytes." },
	{ "aux.begin", 0, ROLE_AUX, "The trace unit starts to write to AUX area {n}." },
	{ "aux.padded", 0, ROLE_AUX,
	  "{b} bytes of AUX area {n} were passed over, and hold zeros." },
	{ "aux.wrapped", NOTABLE, ROLE_AUX,
	  "The unit reaches the end of AUX area {n}, and goes on from its start." },
	{ "aux.filled", 0, ROLE_AUX, "The unit stops, having written {a} bytes in all." },
	{ "aux.end", 0, ROLE_AUX, "The driver publishes the AUX head {a}." },
	{ "aux.truncated", NOTABLE, ROLE_AUX,
	  "AUX area {n} is out of room, so its event is disabled." },

	/* Tracepoints and probes */
	{ "buffers.allocated", 0, ROLE_NONE,
	  "The first event on any tracepoint allocates every CPU's buffers." },
	{ "lists.allocated", OF_TRACEPOINT, ROLE_NONE,
	  "The first event on {subject} allocates a list for each CPU." },
	{ "probe.added", OF_TRACEPOINT, ROLE_NONE,
	  "{b:A|Perf's} probe goes on {subject}, so that hits call it." },
	{ "tracepoint.acquired", OF_TRACEPOINT, ROLE_TRACEPOINT,
	  "The number of events on {subject} rises to {b}." },
	{ "tracepoint.released", OF_TRACEPOINT, ROLE_NONE,
	  "The number of events on {subject} falls to {b}." },
	{ "probe.removed", OF_TRACEPOINT | NOTABLE, ROLE_NONE,
	  "{b:A|Perf's} probe comes off {subject}, so no new hit can find it." },
	{ "lists.freeing", OF_TRACEPOINT | NOTABLE, ROLE_NONE,
	  "The lists of {subject} are being freed." },
	{ "buffers.freeing", 0, ROLE_NONE,
	  "No tracepoint has an event now, so the buffers are being freed." },
	{ "kprobe.visited", 0, ROLE_NONE,
	  "A {b:call|return} comes to the kprobe with the id {a}." },
	{ "kprobe.running", 0, ROLE_NONE, "The kprobe with the id {a} fetches its arguments." },
	{ "kprobe.freeing", 0, ROLE_NONE, "The kprobe with the id {a} is freed." },
	{ "tracefs.filter_read", OF_TRACEPOINT, ROLE_NONE,
	  "The hit reads the tracefs filter of {subject}." },
	{ "tracefs.filter_replaced", OF_TRACEPOINT, ROLE_NONE,
	  "The tracefs filter of {subject} is replaced." },
	{ "tracefs.filter_freeing", OF_TRACEPOINT, ROLE_NONE,
	  "The old tracefs filter of {subject} is freed." },

	/* CPUs, tasks, locks and RCU */
	{ "irq.enter", NOTABLE, ROLE_NONE,
	  "{a:A task|A softirq|A hardirq|An NMI} interrupts the {b:task|softirq|hardirq|NMI}." },
	{ "irq.exit", 0, ROLE_NONE,
	  "The {context} returns, and the {b:task|softirq|hardirq|NMI} goes on." },
	{ "call.send", 0, ROLE_NONE,
	  "The {context} interrupts CPU {a} to have work done there, and waits." },
	{ "task.fork", 0, ROLE_TASK, "Task {a} ({task}) forks task {b} ({subject})." },
	{ "task.switch", NOTABLE, ROLE_TASK,
	  "The CPU switches from task {a} ({task}) to task {b} ({subject})." },
	{ "task.exit", 0, ROLE_TASK, "Task {a} ({subject}) exits." },
	{ "task.gated", 0, ROLE_NONE, "Task {a} switches its own counting {b:on|off}." },
	{ "lock.wanted", 0, ROLE_LOCK, "The {context} asks for the {subject} lock." },
	{ "lock.acquired", 0, ROLE_LOCK, "The {context} takes the {subject} lock." },
	{ "lock.released", 0, ROLE_LOCK, "The {context} releases the {subject} lock." },
	{ "rcu.read_lock", 0, ROLE_NONE,
	  "The {context} enters an RCU read section: what it finds must last until it leaves." },
	{ "rcu.read_unlock", 0, ROLE_NONE, "The {context} leaves the read section." },
	{ "rcu.grace_begin", NOTABLE, ROLE_NONE,
	  "A grace period begins: it waits for every read section that is open now." },
	{ "rcu.grace_end", NOTABLE, ROLE_NONE,
	  "The grace period ends: no reader from before it is left." },

	/* Searches */
	{ "run.begin", 0, ROLE_NONE, "A run begins, on a new machine." },
	{ "body.begin", NOTABLE, ROLE_NONE, "Body {a} of the scenario begins." },
	{ "body.end", 0, ROLE_NONE, "Body {a} of the scenario ends." },
	{ "fault.made", 0, ROLE_NONE, "{subject}." }, /* never a step: it marks the one before */

	/* For your reader to pass */
	{ "reader.tail", NOTABLE, ROLE_HANDLE,
	  "The reader of event {n} moves the tail to {a}, which frees the space before it." },
	{ "reader.snapshot", NOTABLE, ROLE_HANDLE,
	  "The tool takes a snapshot of {b} bytes from the AUX area of event {n}." },
	{ "reader.times", 0, ROLE_HANDLE,
	  "The tool reads event {n}: it has been enabled for {a} ns, and running for {b} ns." },

	{ 0 },
};

const struct phrase note_phrase = { "note", NOTABLE, ROLE_NONE, "{subject}" };

const struct phrase *phrase_of(const char *point)
{
	static const struct phrase of_the_user = {
		"", 0, ROLE_OTHER, "The {context} passes {name} ({a}, {b}){object}."
	};

	for (const struct phrase *phrase = timeline_phrases; phrase->point; phrase++)
		if (*phrase->point == *point && strcmp(phrase->point, point) == 0)
			return phrase;
	return &of_the_user;
}
