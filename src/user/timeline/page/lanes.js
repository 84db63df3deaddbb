// A lane for each CPU, with a row for each context, for read sections and grace periods, and for
// each hardware counter. Only the steps around the current one are drawn.

const ROW_HEIGHT = 31, LABEL_WIDTH = 150, NAMES_HEIGHT = 82, NARROWEST_COLUMN = 23;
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
    if (step.name === "irq.enter")
      begin(step, step.b, `${CONTEXTS[step.b]} paused`, "interrupted");
    if (open.get(`${step.cpu} ${step.context}`)?.label !== labelOf(step, step.context))
      begin(step, step.context, CONTEXTS[step.context], labelOf(step, step.context));
    if (step.name === "irq.exit") {
      close(step, step.context);
      begin(step, step.b, CONTEXTS[step.b], labelOf(step, step.b), step.index + 1);
    } else if (step.name === "hit.masked") {
      begin(step, MASKED, "bad", "an IRQ must wait");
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

// On a large machine only the CPUs nearest to the current step get a lane. The rest share a row.
function placeRows(cpus, columns, current) {
  const nearest = [...columns.keys()].sort((a, b) => Math.abs(a - current) - Math.abs(b - current));
  const isLarge = cpus.size > MOST_LANES, rows = new Map(), ascending = (a, b) => a - b;
  const chosen = [...isLarge ? new Set(nearest.map(at => columns[at].cpu)) : cpus.keys()]
    .slice(0, isLarge ? LANES_IF_MORE : MOST_LANES);

  let y = 0;
  function addRow(key, name, title) {
    y += title ? 10 : 0;
    rows.set(key, { y, name, title });
    y += ROW_HEIGHT;
  }
  for (const cpu of chosen.sort(ascending))
    [...cpus.get(cpu)].sort(ascending).forEach((row, nth) => addRow(`${cpu} ${row}`, rowName(row), !nth && cpuName(cpu)));
  if (isLarge)
    addRow("others", "", `${cpus.size - chosen.length} other CPUs`);
  return { rows, height: y + 4 };
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes))
    node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function drawLanes(svg, { spans, cpus }, view, position) {
  const width = Math.max(svg.clientWidth, 2 * LABEL_WIDTH) - LABEL_WIDTH - 10;
  const count = Math.min(view.length, Math.floor(width / NARROWEST_COLUMN)), column = width / count;
  const first = Math.max(0, Math.min(position - Math.floor(count * 0.6), view.length - count));
  const columns = view.slice(first, first + count), { rows, height } = placeRows(cpus, columns, position - first);
  const x = at => LABEL_WIDTH + (Math.max(first, Math.min(at, first + count)) - first) * column;
  const band = (at, end, look) =>
    shape("rect", { class: look, x: x(at), width: x(end) - x(at), y: 0, height });
  const nodes = [band(position, position + 1, "cursor")], above = [];

  for (const { y, name, title } of rows.values()) {
    if (title)
      nodes.push(shape("text", { class: "cpu", x: 10, y: y + 18 }, title));
    if (title && y > 10)
      nodes.push(shape("line", { x1: 0, x2: "100%", y1: y - 7, y2: y - 7 }));
    nodes.push(shape("text", { x: LABEL_WIDTH - 8, y: y + 18, "text-anchor": "end" }, name));
  }
  nodes.push(shape("text", { x: 10, y: height + 12 }, "a column is a step"));
  for (const span of spans.filter(each =>
    each.right > first && each.left < first + count && rows.has(`${each.cpu} ${each.row}`))) {
    const { y } = rows.get(`${span.cpu} ${span.row}`), left = x(span.left), size = x(span.right) - left;
    nodes.push(shape("g", { class: `span ${span.look}` },
      shape("rect", { x: left + 1, y, width: size - 2, height: ROW_HEIGHT - 4, rx: 4 }),
      shape("text", { x: left + 5, y: y + (span.row < MASKED ? 12 : 17) },
            span.label.length * 6 + 8 < size ? span.label : "")));
  }
  columns.forEach((step, offset) => {
    const at = first + offset, middle = x(at) + column / 2, target = band(at, at + 1, "column");
    const { y } = rows.get(place(step)) ?? rows.get("others");
    nodes.push(shape("circle", { class: `dot ${lookOf(step)}`, cx: middle, cy: y + 20,
                                 r: at === position ? 6 : step.notable ? 4.5 : 2.5 }));
    target.append(shape("title", {}, step.sentence));
    target.dataset.position = at;
    above.push(target, shape("text", { class: at === position ? "current" : "", "text-anchor": "end",
      transform: `translate(${middle + 3} ${height + 8}) rotate(-38)` }, step.name));
  });
  svg.style.height = `${height + NAMES_HEIGHT}px`;
  svg.replaceChildren(...nodes, band(position + 1, first + count, "future"), ...above);
}

function lookOf(step) {
  return step.alert || step.failed ? "bad" : CONTEXTS[step.context];
}
