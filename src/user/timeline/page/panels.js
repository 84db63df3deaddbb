// The state at the current step, in panels. A panel is there if the steps on show touch its subject.

const chip = (look, text) => element("span", `chip ${look}`, text);
const byKey = (a, b) => String(a.key).localeCompare(String(b.key), "en", { numeric: true });

// A large machine has more than a panel can show: this step's CPU comes first, then what changed last.
const isHere = thing => thing.cpu === steps[applied].cpu;
const ranked = kind => things(kind).sort((a, b) => isHere(b) - isHere(a) || b.changed - a.changed);
const MOST_SHOWN = { guard: 2, ring: 2, aux: 2, memory: 3, list: 8, event: 8, reader: 8, grace: 8, lock: 8 };
const sorted = kind => ranked(kind).slice(0, MOST_SHOWN[kind]).sort(byKey);

function leftOut(total, shown, what) {
  return total > shown ? [element("small", "left-out", `Showing ${shown} of ${total} ${what}.`)] : [];
}
const others = (kind, what) => leftOut(state[kind].size, MOST_SHOWN[kind], what);

function named(id, node) {
  node.id = id;
  return node;
}

function table(headings, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map(cell =>
    element(tag, "", ...tag === "th" ? explained(cell) : [cell])));
  if (!rows.length)
    return chip("idle", "none at this step");
  return element("table", "", row("th", headings), ...rows.map(cells => row("td", cells)));
}

function figures(prefix, values) {
  return element("div", "figures", ...Object.entries(values).map(([name, value]) =>
    element("span", "", ...explained(`${name} `), named(`${prefix}-${name}`, element("b", "", value)))));
}

// Bytes `from` to `to`, with pieces [start, end, look, label] and pointers [at, label, look].
// A piece may be too small for its label, so the labels go underneath, each of them once.
function strip(from, to, allPieces, pointers) {
  const pieces = allPieces.filter(([start, end]) => end > start);
  const share = bytes => `${100 * bytes / (to - from)}%`;
  const bar = element("div", "strip",
    ...pieces.map(([start, end, look]) => {
      const node = element("div", `piece ${look}`);
      Object.assign(node.style, { left: share(start - from), width: share(end - start) });
      return node;
    }),
    ...pointers.filter(([at]) => at >= from && at <= to).map(([at, label, look = ""]) => {
      const node = element("div", `pointer ${look} ${at - from > 0.6 * (to - from) ? "flipped" : ""}`, label);
      node.style.left = share(at - from);
      return node;
    }));
  const looks = new Map(pieces.filter(([, , , label]) => label).map(([, , look, label]) => [label, look]));
  const labels = [...looks].map(([label, look]) =>
    element("span", `label ${look}`, element("span", `piece ${look}`), label));
  return element("div", "", bar, element("div", "labels", ...labels));
}

const tracingCpus = [...new Set(steps.filter(step => step.name === "recursion.acquired").map(step => step.cpu))]
  .sort((a, b) => a - b);

function drawGuard(cpu, name, context) {
  const HOLDS = { begun: "begun", header: "half built", record: "complete" };
  const guard = state.guard.get(`${cpu} ${context}`), buffer = state.buffer.get(guard?.buffer);
  const holds = !buffer ? chip("idle", "unused")
    : !guard.held ? chip("idle", `${buffer.key}: free`)
    : buffer.context !== context ? chip("bad", `${buffer.key}: overwritten`)
    : chip(name, `${buffer.key}: ${HOLDS[buffer.holds]}`);
  return [name, named(`guard-${cpu}-${context}`, guard?.held ? chip(name, "taken") : chip("idle", "free")),
          named(`buffer-${cpu}-${context}`, holds)];
}

function drawGuards() {
  const here = tracingCpus.filter(cpu => isHere({ cpu }));
  const cpus = [...new Set([...here, ...ranked("guard").map(guard => guard.cpu), ...tracingCpus])]
    .slice(0, MOST_SHOWN.guard).sort((a, b) => a - b);
  return [...cpus.map(cpu => table([cpuName(cpu), "guard", "buffer"],
                                   CONTEXTS.map((name, context) => drawGuard(cpu, name, context)))),
          ...leftOut(tracingCpus.length, cpus.length, "CPUs")];
}

function drawLists() {
  const lists = sorted("list").map(({ cpu, what, events }) =>
    [`${cpuName(cpu)}, ${what}`, named(`list-${cpu}-${what}`, events.length
      ? element("span", "", events.map(id => `event ${id}`).join(" \u2192 ")) : chip("idle", "empty"))]);
  const memory = sorted("memory").flatMap(({ key, what, freed, probe }) => {
    const fate = freed ? chip("bad", "freed") : chip("read", "allocated");
    return key === "buffers" ? [[what, fate]]
      : [[`probe on ${what}`, probe ? chip("read", "attached") : chip("idle", "off")], [`lists of ${what}`, fate]];
  });
  return [table([], [...lists, ...memory]), ...others("list", "lists"), ...others("memory", "allocations")];
}

// Such an event is active for a moment before it gets its counter, and after it has lost it.
const usesCounter = new Set(steps.filter(step => step.name.startsWith("counter.") || step.name === "group.refused")
  .map(step => step.a));

function drawEvents() {
  const events = sorted("event"), anyFiltered = events.some(event => event.filtered);
  return [table(["event", "state", "count", ...anyFiltered ? ["filtered"] : []], events.map(event => {
    const hasCounter = Number.isInteger(event.counter), isEnabled = event.state >= 0;
    const name = isEnabled && usesCounter.has(event.key) ? "no counter" : stateName(event.state);
    const look = hasCounter ? `hue${event.key % 6}` : { active: "read", error: "bad" }[name] ?? "idle";
    return [`${event.key}: ${event.what}`,
            named(`event-${event.key}-state`, chip(look, hasCounter ? `on counter ${event.counter}` : name)),
            named(`event-${event.key}-count`, element("b", "", event.count ?? 0)),
            ...anyFiltered ? [named(`event-${event.key}-filtered`, element("span", "", event.filtered ?? 0))] : []];
  })), ...others("event", "events")];
}

const readEvents = new Set(steps.filter(step => step.name === "reader.times").map(step => step.number));

function drawReadings() {
  const time = ns => `${ns / 1e6} ms`;
  return [table(["event", "count", "time enabled", "time running", "estimate"],
    [...readEvents].slice(0, MOST_SHOWN.event).map(key => {
      const { count = 0, enabled = 0, running = 0 } = state.reading.get(key) ?? {};
      const cell = (name, value) => named(`event-${key}-${name}`, element("b", "", value));
      return [key, count, cell("enabled", time(enabled)), cell("running", time(running)),
              cell("estimate", running ? Math.floor(count * enabled / running) : "none")];
    })), ...leftOut(readEvents.size, MOST_SHOWN.event, "events")];
}

function drawRcu() {
  return [table([], [
    ...sorted("reader").map(({ key, depth }) =>
      [cpuName(key), named(`reader-${key}`, chip("read", depth > 1 ? `reading, ${depth} deep` : "reading"))]),
    ...sorted("grace").map(({ key, awaited }) =>
      [cpuName(key), named(`grace-${key}`,
        chip("grace", awaited.length ? `waits for ${awaited.map(cpuName).join(", ")}` : "no reader to wait for"))]),
    ...sorted("lock").map(({ cpu, what, held }) =>
      [cpuName(cpu), held ? `holds the ${what} lock` : chip("grace", `wants the ${what} lock`)]),
  ]), ...others("reader", "readers"), ...others("grace", "grace periods"), ...others("lock", "locks")];
}

// With more records than this, those that are alike share a label.
const MOST_LABELS = 4;

function drawRing({ key, size, head, tail, reserved, lost, records }) {
  const starts = records.map(record => record.start), ends = records.map(record => record.end);
  const from = records.length ? Math.min(...starts) : 0;
  const room = records.length ? 6 * Math.max(...records.map(record => record.end - record.start)) : size || 1;
  const pieces = records.map(record => {
    const isPublished = isBefore(record, head), isRead = isBefore(record, tail), name = CONTEXTS[record.context];
    const fate = record.writer ? "not written" : isRead ? "read" : isPublished ? "published" : "not published";
    const isWrong = record.author !== record.context || (record.writer && isPublished);
    const look = `${record.writer ? "hollow" : isRead ? "spent" : ""} ${isWrong ? "bad" : name}`;
    const copier = record.author === record.context ? "" : `, copied by the ${name}`;
    const where = records.length > MOST_LABELS ? "" : `at ${record.start}, `;
    return [record.start, record.end, look, `${CONTEXTS[record.author]}'s record${copier}\n${where}${fate}`];
  });
  return [figures(`ring-${key}`, { ring: key, size, tail, head, reserved, unread: Math.abs(head - tail), lost }),
          strip(from, Math.max(from + Math.min(room, size || room), ...ends), pieces,
                [[head, `head ${head}`], [tail, `tail ${tail}`, "below"]])];
}

function drawAux({ key, length, head, written, running, taken }) {
  const laps = Math.floor(written / length), offset = written % length;
  const nodes = [figures(`aux-${key}`, { area: key, length, head, written, unit: running ? "writing" : "stopped" })];
  if (!length)
    return nodes;
  nodes.push(strip(0, length, [[0, offset, "task", `trace from lap ${laps + 1}`],
    laps ? [offset, length, "softirq", `older trace, from lap ${laps}`] : [offset, length, "idle hollow", "zeros, never written"]],
    [[head % length, `head ${head}`]]));
  if (taken) {
    const start = (taken.start % length + length) % length, end = start + taken.size;
    const first = Math.min(end, length);
    nodes.push(strip(0, length, [[start, first, "grace", `the snapshot takes ${start} to ${first}`],
                                 [0, end - length, "grace", `and then 0 to ${end - length}`]], []));
  }
  return nodes;
}

const drawEach = (kind, draw, what) => !state[kind].size ? [chip("idle", "none at this step")] : [
  element("div", "abreast", ...sorted(kind).map(thing => element("div", "", ...draw(thing)))), ...others(kind, what)];

// The leading panels come first, so that a small screen has them in sight.
const PANELS = [
  { title: "Recursion guards and buffers", kinds: ["guard", "buffer"], draw: drawGuards,
    hint: "A hit takes its context's guard, and builds its record in a buffer." },
  { title: "Per-CPU lists", kinds: ["list", "memory"], draw: drawLists, points: ["hit.list"],
    hint: "The events that a hit on each CPU must serve." },
  { title: "Events and counters", kinds: ["event"], leading: true, draw: drawEvents,
    hint: "Each count, as the kernel last brought it up to date." },
  { title: "What the tool last read", kinds: ["reading"], leading: true, draw: drawReadings,
    isWanted: readEvents.size > 0,
    hint: "Its estimate is the count, times the time enabled, divided by the time running." },
  { title: "RCU and locks", kinds: ["reader", "grace", "lock"], draw: drawRcu,
    hint: "A grace period waits for the readers that began before it." },
  { title: "Ring", kinds: ["ring"], leading: true, wide: true, draw: () => drawEach("ring", drawRing, "rings"),
    hint: "The newest records. Writers reserve, write, then publish the head. The reader reads from the tail to the head." },
  { title: "AUX area", kinds: ["aux"], leading: true, wide: true, draw: () => drawEach("aux", drawAux, "areas"),
    hint: "A trace unit goes round and round it. A tool sees only the bytes and the head." },
];

const touches = (step, panel) =>
  step.changes.some(({ kind }) => panel.kinds.includes(kind)) || Boolean(panel.points?.includes(step.name));

// Make the frames of the panels that `view` needs. Returns a room for each, as page.js describes them.
function placePanels(container, view) {
  container.replaceChildren();
  return PANELS.filter(panel => panel.isWanted ?? view.some(step => touches(step, panel))).map(panel => {
    const node = element("div", "room"), seen = new Set();
    container.append(element("section", `panel ${panel.wide ? "wide" : ""} ${panel.leading ? "leading" : ""}`,
      element("h2", "", ...explained(panel.title, seen)), element("small", "hint", ...explained(panel.hint, seen)), node));
    return { node, panel, draw: panel.draw };
  });
}
