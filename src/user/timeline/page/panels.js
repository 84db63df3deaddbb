// The state at the current step, in panels. A panel is there if the steps on show touch its subject.

// Strings among `children` become text nodes, so nothing from the run is ever read as HTML.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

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
  const row = (tag, cells) => element("tr", "", ...cells.map(cell => element(tag, "", cell)));
  if (!rows.length)
    return chip("idle", "none at this step");
  return element("table", "", row("th", headings), ...rows.map(cells => row("td", cells)));
}

function figures(prefix, values) {
  return element("div", "figures", ...Object.entries(values).map(([name, value]) =>
    element("span", "", `${name} `, named(`${prefix}-${name}`, element("b", "", value)))));
}

// Bytes `from` to `to`, with pieces [start, end, look, label] and pointers [at, label, look].
function strip(from, to, pieces, pointers) {
  const share = bytes => `${100 * bytes / (to - from)}%`;
  return element("div", "strip",
    ...pieces.filter(([start, end]) => end > start).map(([start, end, look, label]) => {
      const node = element("div", `piece ${look}`, label);
      Object.assign(node.style, { left: share(start - from), width: share(end - start) });
      return node;
    }),
    ...pointers.filter(([at]) => at >= from && at <= to).map(([at, label, look = ""]) => {
      const node = element("div", `pointer ${look} ${at - from > 0.8 * (to - from) ? "flipped" : ""}`, label);
      node.style.left = share(at - from);
      return node;
    }));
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

function drawEvents() {
  const STATES = ["closed", "exited", "error", "off", "waiting", "active"], events = sorted("event");
  const anyFiltered = events.some(event => event.filtered);
  return [table(["event", "state", "count", ...anyFiltered ? ["filtered"] : []], events.map(event => {
    const name = STATES[event.state + 4] ?? "open", hasCounter = Number.isInteger(event.counter);
    const look = hasCounter ? `hue${event.key % 6}` : { active: "read", error: "bad" }[name] ?? "idle";
    return [`${event.key}: ${event.what}`,
            named(`event-${event.key}-state`, chip(look, hasCounter ? `on counter ${event.counter}` : name)),
            named(`event-${event.key}-count`, element("b", "", event.count ?? 0)),
            ...anyFiltered ? [named(`event-${event.key}-filtered`, element("span", "", event.filtered ?? 0))] : []];
  })), ...others("event", "events")];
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

function drawRing({ key, size, head, tail, reserved, lost, records }) {
  const starts = records.map(record => record.start), ends = records.map(record => record.end);
  const from = records.length ? Math.min(...starts) : 0;
  const room = records.length ? 6 * Math.max(...records.map(record => record.end - record.start)) : size || 1;
  const pieces = records.map(record => {
    const isPublished = isBefore(record, head), isRead = isBefore(record, tail), name = CONTEXTS[record.context];
    const fate = record.writer ? "not written" : isRead ? "read" : isPublished ? "published" : "not published";
    const look = record.writer ? `hollow ${isPublished ? "bad" : name}` : isRead ? `spent ${name}` : name;
    return [record.start, record.end, look, `${name}\n${fate}`];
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
  nodes.push(strip(0, length, [[0, offset, "task", `trace\nlap ${laps + 1}`],
    laps ? [offset, length, "softirq", `older trace\nlap ${laps}`] : [offset, length, "idle hollow", "zeros\nnever written"]],
    [[head % length, `head ${head}`]]));
  if (taken) {
    const start = (taken.start % length + length) % length, end = start + taken.size;
    nodes.push(strip(0, length, [[start, Math.min(end, length), "grace", "the snapshot\ntakes this"],
                                 [0, end - length, "grace", "and then\nthis"]], []));
  }
  return nodes;
}

const drawEach = (kind, draw, what) =>
  state[kind].size ? [...sorted(kind).flatMap(draw), ...others(kind, what)] : [chip("idle", "none at this step")];

const PANELS = [
  { title: "Recursion guards and buffers", kinds: ["guard", "buffer"], draw: drawGuards,
    hint: "A hit takes its context's guard, and builds its record in a buffer." },
  { title: "Per-CPU lists", kinds: ["list", "memory"], draw: drawLists, points: ["hit.list"],
    hint: "The events that a hit on each CPU must serve." },
  { title: "Events and counters", kinds: ["event"], draw: drawEvents,
    hint: "Each count, as the kernel last brought it up to date." },
  { title: "RCU and locks", kinds: ["reader", "grace", "lock"], draw: drawRcu,
    hint: "A grace period waits for the readers that began before it." },
  { title: "Ring", kinds: ["ring"], wide: true, draw: () => drawEach("ring", drawRing, "rings"),
    hint: "The newest records. Writers reserve, write, then publish the head. The reader reads from the tail to the head." },
  { title: "AUX area", kinds: ["aux"], wide: true, draw: () => drawEach("aux", drawAux, "areas"),
    hint: "A trace unit goes round and round it. A tool sees only the bytes and the head." },
];

const touches = (step, panel) =>
  step.changes.some(({ kind }) => panel.kinds.includes(kind)) || Boolean(panel.points?.includes(step.name));
const panelsFor = view => PANELS.filter(panel => view.some(step => touches(step, panel)));

function drawPanels(container, panels, step) {
  container.replaceChildren(...panels.map(panel =>
    element("section", `panel ${panel.wide ? "wide" : ""} ${touches(step, panel) ? "changed" : ""}`,
            element("h2", "", panel.title), element("small", "", panel.hint), ...panel.draw())));
}
