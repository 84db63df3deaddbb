// The run, and the machine's state at any step of it. One pass records what each step changes, so
// moving by a step costs only those changes, in either direction.

const CONTEXTS = ["task", "softirq", "hardirq", "NMI"];
const RECORDS_KEPT = 12;

const run = JSON.parse(document.getElementById("run").textContent);
const steps = run.steps.filter(Boolean).map((row, index) => {
  const [cpu, context, a, b, number, time, shown, notable, name, task, subject, sentence, alert] = row;
  return { index, cpu, context, a: Number(a), b: Number(b), values: [a, b], number, time,
           shown, notable, name, task, subject, sentence, alert, changes: [] };
});
if (run.failure)
  steps.push({ index: steps.length, cpu: -1, context: 0, name: "failure", shown: 1, notable: 1,
               failed: true, sentence: run.failure, changes: [] });

// A remark from outside the machine is drawn in the lane before it, and not in one of its own.
let lastNote, laneBefore = steps.find(step => step.cpu >= 0) ?? { cpu: -1, context: 0 };
for (const step of steps) {
  step.isRemark = step.cpu < 0 && (step.failed || step.name === "note");
  if (step.isRemark)
    Object.assign(step, { cpu: laneBefore.cpu, context: laneBefore.context });
  step.lastNote = lastNote = step.name === "note" ? step : lastNote;
  laneBefore = step;
}

const cpuName = cpu => cpu < 0 ? "No CPU" : `CPU ${cpu}`;
const stateName = state => ["closed", "exited", "error", "off", "waiting", "active"][state + 4] ?? "open";

// A table of things for each kind. A thing is replaced and never changed, so old ones can be kept.
const state = Object.fromEntries(
  ["guard", "buffer", "memory", "list", "event", "reading", "ring", "pages", "aux", "reader", "grace", "lock"]
    .map(kind => [kind, new Map()]));
const things = kind => [...state[kind].values()];

function store(kind, key, thing) {
  if (thing)
    state[kind].set(key, thing);
  else
    state[kind].delete(key);
}

// Merge `fields` into a thing, or with null, remove it.
function change(step, kind, key, fields) {
  const before = state[kind].get(key), after = fields && { key, ...before, ...fields, changed: step.index };
  step.changes.push({ kind, key, before, after });
  store(kind, key, after);
}

const place = step => `${step.cpu} ${step.context}`;

function changeEvent(step, fields) {
  change(step, "event", step.a, { what: step.subject, ...fields });
}

function changeList(step, edit) {
  const key = `${step.cpu} ${step.subject}`, events = state.list.get(key)?.events ?? [];
  change(step, "list", key, { cpu: step.cpu, what: step.subject, events: edit(events) });
}

function useBuffer(step, holds) {
  change(step, "buffer", step.number, { context: step.context, holds });
  change(step, "guard", place(step), { cpu: step.cpu, buffer: step.number });
}

const frees = new Map();

function free(step, key, what) {
  change(step, "memory", key, { what, freed: true });
  frees.set(place(step), key);
}

// A free comes after its point, and before that context's next. Another CPU can run in between.
function finishFree(step) {
  const key = frees.get(place(step));
  if (step.isRemark || !frees.delete(place(step)) || state.memory.get(key).freed)
    return;
  change(step, "memory", key, { freed: true });
}

const EMPTY_RING = { size: 0, head: 0, tail: 0, reserved: 0, lost: 0, records: [] };
const ringOf = step => state.ring.get(step.number) ?? EMPTY_RING;

function changeRing(step, fields) {
  change(step, "ring", step.number, { ...ringOf(step), ...fields });
}

// Only a sample has a point for this. Any other record is whole by the time its writer leaves.
function finishRecord(step) {
  const records = ringOf(step).records, guard = state.guard.get(place(step));
  const buffer = step.name === "sample.written" && guard?.held && state.buffer.get(guard.buffer);
  if (records.some(record => record.writer === place(step)))
    changeRing(step, { records: records.map(record =>
      record.writer === place(step) ? { ...record, writer: null, author: buffer ? buffer.context : record.author } : record) });
}

// A backward ring counts down from 0.
const isBefore = (record, position) =>
  record.start < 0 ? position <= record.start : record.end <= position;

// ftrace's ring. `held` is the number of the reader's page, and `overwritten` of the last that was lost.
const EMPTY_PAGES = { length: "?", tail: 0, commit: 0, read: 0, held: -1, overwritten: -1, overrun: 0, dropped: 0, entries: [] };
const pagesOf = step => state.pages.get(step.number) ?? { ...EMPTY_PAGES, cpu: step.cpu };
const changePages = (step, fields) => change(step, "pages", step.number, { ...pagesOf(step), ...fields });

// Padding is an entry with no context.
function addEntry(step, fields) {
  const { entries, tail } = pagesOf(step), end = step.a + step.b;
  changePages(step, { cpu: step.cpu, tail: Math.max(tail, end),
                      entries: [...entries.slice(1 - 4 * RECORDS_KEPT), { start: step.a, end, ...fields }] });
}

const editEntries = (step, edit) => changePages(step, { entries: pagesOf(step).entries.flatMap(edit) });
const finishEntry = step => editEntries(step, entry => entry.writer === place(step) ? { ...entry, writer: null } : entry);

function changeAux(step, fields) {
  change(step, "aux", step.number, { length: 0, head: 0, written: 0, ...state.aux.get(step.number), ...fields });
}

const effects = {
  "recursion.acquired": step => change(step, "guard", place(step), { cpu: step.cpu, held: true, buffer: null }),
  "recursion.released": step => change(step, "guard", place(step), { cpu: step.cpu, held: false }),
  "record.begun": step => useBuffer(step, "begun"),
  "record.header": step => useBuffer(step, "header"),
  "record.filled": step => useBuffer(step, "record"),
  "buffers.allocated": step => change(step, "memory", "buffers", { what: "the buffers", freed: false }),
  "buffers.freeing": step => free(step, "buffers", "the buffers"),
  "lists.allocated": step => change(step, "memory", step.a, { what: step.subject, freed: false }),
  "lists.freeing": step => free(step, step.a, step.subject),
  "probe.added": step => step.b && change(step, "memory", step.a, { what: step.subject, probe: true }),
  "probe.removed": step => step.b && change(step, "memory", step.a, { what: step.subject, probe: false }),
  "list.added": step => changeList(step, events => [step.a, ...events]),
  "list.removing": step => changeList(step, events => events.filter(id => id !== step.a)),

  "event.opened": step => changeEvent(step, { count: 0 }),
  "event.state": step => changeEvent(step, { state: step.b }),
  "event.counted": step => changeEvent(step, { count: step.b }),
  "event.reset": step => changeEvent(step, { count: 0 }),
  "event.filtered": step => changeEvent(step, { filtered: (state.event.get(step.a)?.filtered ?? 0) + 1 }),
  "counter.assigned": step => changeEvent(step, { counter: step.b }),
  "counter.read": step => changeEvent(step, { count: step.b }),
  "counter.released": step => changeEvent(step, { counter: null, count: step.b }),
  "reader.times": step => change(step, "reading", step.number,
    { count: state.event.get(step.number)?.count ?? 0, enabled: step.a, running: step.b }),

  "ring.attached"(step) {
    changeRing(step, { size: step.b });
    changeEvent(step, { ring: step.number });
  },
  "ring.reserved"(step) {
    const record = { start: step.a, end: step.a + step.b, context: step.context, author: step.context,
                     writer: place(step) };
    const { records, reserved } = ringOf(step);
    changeRing(step, { records: [...records.slice(1 - RECORDS_KEPT), record],
                       reserved: step.a < 0 ? Math.min(reserved, step.a) : Math.max(reserved, record.end) });
  },
  "sample.written": finishRecord,
  "ring.nested": finishRecord,
  "ring.publishing": finishRecord,
  "ring.published": step => changeRing(step, { head: step.a, tail: step.b }),
  "ring.lost": step => changeRing(step, { lost: ringOf(step).lost + 1 }),
  "reader.tail"(step) {
    const ring = state.event.get(step.number)?.ring;
    if (ring)
      change(step, "ring", ring, { tail: step.a });
  },

  "ftrace.sized": step => changePages(step, { cpu: step.a, length: step.b }),
  "ftrace.reset": step => changePages(step, { ...EMPTY_PAGES, cpu: step.a, length: step.b }),
  "ftrace.reserved": step => addEntry(step, { context: step.context, writer: place(step) }),
  "ftrace.padded": step => addEntry(step, {}),
  "ftrace.nested": finishEntry,
  "ftrace.committing": finishEntry,
  "ftrace.committed": step => changePages(step, { commit: step.a }),
  "ftrace.moved": step => changePages(step, { tail: Math.max(pagesOf(step).tail, step.a * 4096) }),
  "ftrace.overwritten": step => changePages(step, { overwritten: step.a, overrun: pagesOf(step).overrun + step.b }),
  "ftrace.dropped": step => changePages(step, { dropped: pagesOf(step).dropped + 1 }),
  "ftrace.swapped": step => changePages(step, { held: step.a }),
  "ftrace.consumed": step => changePages(step, { read: step.a }),

  "aux.mapped"(step) {
    changeAux(step, { length: step.b });
    changeEvent(step, { aux: step.number });
  },
  "aux.begin": step => changeAux(step, { running: true, taken: null }),
  "aux.padded": step => changeAux(step, { written: step.a + step.b }),
  "aux.wrapped": step => changeAux(step, { written: step.a, length: step.b }),
  "aux.filled": step => changeAux(step, { written: step.a, length: step.b, running: false }),
  "aux.end": step => changeAux(step, { head: step.a }),
  "reader.snapshot"(step) {
    const aux = state.event.get(step.number)?.aux;
    if (aux)
      change(step, "aux", aux, { taken: { start: step.a, size: step.b } });
  },

  "rcu.read_lock": step => change(step, "reader", step.cpu, { depth: (state.reader.get(step.cpu)?.depth ?? 0) + 1 }),
  "rcu.read_unlock"(step) {
    const depth = (state.reader.get(step.cpu)?.depth ?? 1) - 1;
    change(step, "reader", step.cpu, depth ? { depth } : null);
    for (const grace of depth ? [] : things("grace"))
      change(step, "grace", grace.key, { awaited: grace.awaited.filter(cpu => cpu !== step.cpu) });
  },
  "rcu.grace_begin": step => change(step, "grace", step.cpu, { awaited: [...state.reader.keys()] }),
  "rcu.grace_end": step => change(step, "grace", step.cpu, null),
  "lock.wanted": step => change(step, "lock", `${step.cpu} ${step.subject}`, { cpu: step.cpu, what: step.subject, held: false }),
  "lock.acquired": step => change(step, "lock", `${step.cpu} ${step.subject}`, { cpu: step.cpu, what: step.subject, held: true }),
  "lock.released": step => change(step, "lock", `${step.cpu} ${step.subject}`, null),
};

for (const step of steps) {
  finishFree(step);
  if (Object.hasOwn(effects, step.name))
    effects[step.name](step);
  if (step.alert)
    step.shown = step.notable = 1;
}

// Bring the state to just after the step `index`.
let applied = steps.length - 1;
function seek(index) {
  for (; applied < index; applied++)
    for (const { kind, key, after } of steps[applied + 1].changes)
      store(kind, key, after);
  for (; applied > index; applied--)
    for (const { kind, key, before } of [...steps[applied].changes].reverse())
      store(kind, key, before);
}
