// A lane for each CPU, with a row for each context, for read sections and grace periods, and for
// each hardware counter. Only the steps around the current one are drawn.

// page.css has the same two limits.
const isNarrow = matchMedia("(max-width: 600px)"), isShort = matchMedia("(max-height: 560px)");
const NARROWEST_COLUMN = 23;
const MOST_LANES = 8, LANES_IF_MORE = 3;
const MASKED = 4, READING = 5, GRACE = 6, FIRST_COUNTER = 7;
const rowName = row =>
  [...CONTEXTS, "IRQs masked", "read section", "grace period"][row] ?? `counter ${row - FIRST_COUNTER}`;

// Each span covers the steps `from` to `to` in one row of one CPU.
function findSpans() {
  const spans = [], open = new Map(), slots = new Map(), depths = new Map();

  function close(step, row, to = step.index) {
    const key = `${step.cpu} ${row}`;
    if (open.has(key))
      open.get(key).to = to;
    open.delete(key);
  }
  function begin(step, row, look, label, from = step.index) {
    close(step, row, from - 1);
    spans.push({ cpu: step.cpu, row, look, label, from, to: steps.length - 1 });
    open.set(`${step.cpu} ${row}`, spans.at(-1));
  }
  const labelOf = (step, context) => context ? CONTEXTS[context] : step.task;
  const deepen = (step, by) => depths.set(step.cpu, Math.max(0, (depths.get(step.cpu) ?? 0) + by)).get(step.cpu);

  for (const step of steps.filter(each => !each.isRemark)) {
    // An NMI can come after the last step of a hardirq, which then has no span to resume.
    const hasSpanBeneath = step.b === 0 || open.has(`${step.cpu} ${step.b}`);
    if (step.name === "irq.enter" && hasSpanBeneath)
      begin(step, step.b, `${CONTEXTS[step.b]} paused`, "interrupted");
    if (open.get(`${step.cpu} ${step.context}`)?.label !== labelOf(step, step.context))
      begin(step, step.context, CONTEXTS[step.context], labelOf(step, step.context));
    if (step.name === "irq.exit") {
      close(step, step.context);
      if (hasSpanBeneath)
        begin(step, step.b, CONTEXTS[step.b], labelOf(step, step.b), step.index + 1);
    } else if (step.name === "hit.masked") {
      begin(step, MASKED, "masked", "an IRQ must wait");
    } else if (step.name === "hit.unmasking") {
      close(step, MASKED);
    } else if (step.name === "rcu.read_lock" && deepen(step, 1) === 1) {
      begin(step, READING, "read", "RCU reader");
    } else if (step.name === "rcu.read_unlock" && deepen(step, -1) === 0) {
      close(step, READING);
    } else if (step.name === "rcu.grace_begin") {
      begin(step, GRACE, "grace", "waits for readers");
    } else if (step.name === "rcu.grace_end") {
      close(step, GRACE);
    } else if (step.name === "counter.assigned" || step.name === "counter.released") {
      if (open.get(`${step.cpu} ${slots.get(step.a)}`)?.event === step.a)
        close(step, slots.get(step.a));
      if (step.name === "counter.assigned") {
        slots.set(step.a, FIRST_COUNTER + step.b);
        begin(step, FIRST_COUNTER + step.b, `hue${step.a % 6}`, step.subject);
        spans.at(-1).event = step.a;
      }
    }
  }
  return spans;
}
const allSpans = findSpans();

// Find the rows and spans for the steps in `view`, each of which gets a column.
function layOutLanes(view) {
  const columnsBefore = [0], inView = new Set(view);
  for (const step of steps)
    columnsBefore.push(columnsBefore.at(-1) + inView.has(step));

  const spans = allSpans
    .map(span => ({ ...span, left: columnsBefore[span.from], right: columnsBefore[span.to + 1] }))
    .filter(span => span.left < span.right);
  const cpus = new Map(); // the rows of each
  for (const { cpu, row } of [...spans, ...view.map(step => ({ cpu: step.cpu, row: step.context }))])
    cpus.set(cpu, (cpus.get(cpu) ?? new Set()).add(row));
  return { spans, cpus };
}

// A small screen has no room for the points' names, and a narrow one puts a CPU's name above its rows.
const measures = () => ({
  row: isShort.matches ? 25 : 28,
  label: isNarrow.matches ? 86 : 150,
  title: isNarrow.matches ? 20 : isShort.matches ? 5 : 8,
  names: isNarrow.matches || isShort.matches ? 0 : 72,
});

// On a large machine only the CPUs nearest to the current step get a lane. The rest share a row.
function placeRows(cpus, columns, current, size) {
  const nearest = [...columns.keys()].sort((a, b) => Math.abs(a - current) - Math.abs(b - current));
  const isLarge = cpus.size > MOST_LANES, rows = new Map(), ascending = (a, b) => a - b;
  const chosen = [...isLarge ? new Set(nearest.map(at => columns[at].cpu)) : cpus.keys()]
    .slice(0, isLarge ? LANES_IF_MORE : MOST_LANES);

  let y = 0;
  function addRow(key, name, title) {
    y += title ? size.title : 0;
    rows.set(key, { y, name, title });
    y += size.row;
  }
  for (const cpu of chosen.sort(ascending))
    [...cpus.get(cpu)].sort(ascending).forEach((row, nth) => addRow(`${cpu} ${row}`, rowName(row), !nth && cpuName(cpu)));
  if (isLarge)
    addRow("others", "", `${cpus.size - chosen.length} other CPUs`);
  return { rows, height: y + 2 };
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes))
    node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function drawLanes(svg, { spans, cpus }, view, position) {
  const size = measures(), width = Math.max(svg.parentElement.clientWidth, 2 * size.label) - size.label - 6;
  const count = Math.min(view.length, Math.floor(width / NARROWEST_COLUMN)), column = width / count;
  const first = Math.max(0, Math.min(position - Math.floor(count * 0.6), view.length - count));
  const columns = view.slice(first, first + count), { rows, height } = placeRows(cpus, columns, position - first, size);
  const x = at => size.label + (Math.max(first, Math.min(at, first + count)) - first) * column;
  const band = (at, look) => shape("rect", { class: look, x: x(at), width: column, y: 0, height });
  const rowOf = step => rows.get(place(step)) ?? rows.get("others");
  const nodes = [band(position, "cursor")], baseline = size.row / 2 + 3;

  for (const { y, name, title } of rows.values()) {
    if (title)
      nodes.push(shape("text", { class: "cpu", x: 8, y: y + (isNarrow.matches ? -4 : baseline) }, title));
    if (title && y > size.title)
      nodes.push(shape("line", { x1: 0, x2: "100%", y1: y - size.title + 1, y2: y - size.title + 1 }));
    nodes.push(shape("text", { x: size.label - 6, y: y + baseline, "text-anchor": "end" }, name));
  }
  for (const span of spans.filter(each =>
    each.right > first && each.left < first + count && rows.has(`${each.cpu} ${each.row}`))) {
    const { y } = rows.get(`${span.cpu} ${span.row}`), left = x(span.left), length = x(span.right) - left;
    nodes.push(shape("g", { class: `span ${span.look}` },
      shape("rect", { x: left + 1, y, width: length - 2, height: size.row - 3, rx: 4 }),
      shape("text", { x: left + 5, y: y + (span.row < MASKED ? 11 : baseline) },
            span.label.length * 6.5 + 8 < length ? span.label : "")));
  }
  columns.forEach((step, offset) => {
    const at = first + offset, middle = x(at) + column / 2, target = band(at, "column");
    target.append(shape("title", {}, step.sentence));
    target.dataset.position = at;
    nodes.push(shape("circle", { class: `dot ${lookOf(step)} ${at > position ? "ahead" : ""}`, cx: middle,
                                 cy: rowOf(step).y + size.row - 8.5, r: step.notable ? 4 : 2 }), target);
    if (size.names)
      nodes.push(shape("text", { class: at === position ? "current" : "", "text-anchor": "end",
        transform: `translate(${middle + 3} ${height + 8}) rotate(-32)` }, step.name));
  });
  if (size.names)
    nodes.push(shape("text", { x: 8, y: height + 12 }, "named points:"));
  svg.style.height = `${Math.max(height + size.names, cpus.size > MOST_LANES ? parseFloat(svg.style.height) || 0 : 0)}px`;
  svg.replaceChildren(...nodes);
  if (isShort.matches)
    svg.parentElement.scrollTop = rowOf(view[position]).y - svg.parentElement.clientHeight / 2;
}

// It has only what these lanes use.
function drawLegend({ spans }, view) {
  const looks = new Set([...spans.flatMap(span => span.look.split(" ")), ...view.map(lookOf)]);
  const keys = [
    ...CONTEXTS.map(name => [name, name]), ["read", "read section"], ["grace", "grace period"],
    ["masked", "IRQs masked"], ["paused", "interrupted"], ["bad", "a mistake"],
  ].filter(([look]) => looks.has(look));
  if (spans.some(span => span.row >= FIRST_COUNTER))
    keys.push(["events", "events on counters, a colour for each"]);
  return [...keys, ["cursor", "this step"], ["dot", "a step"], ["dot ahead", "one yet to come"],
          ["dot notable", "a notable one"]]
    .map(([look, text]) => element("span", "", element("span", `key ${look}`), ...explained(text)));
}

function lookOf(step) {
  return step.alert || step.failed ? "bad" : CONTEXTS[step.context];
}
