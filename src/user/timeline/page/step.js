// The current step: its sentence, its point with the meaning of each value, the words that it uses,
// and the list of steps around it.

const STORY_REACH = 28;
const startTime = steps.find(step => step.time)?.time ?? 0;
const VALUES = new Map(rowsOf(/* include: docs/points.md */).map(([name, , ...values]) => [name, values]));

function describeValue(value, meaning) {
  const name = /^(context|the one interrupted)$/.test(meaning) ? CONTEXTS[value]
    : meaning.includes("event_state") ? stateName(Number(value)) : null;
  return `${name ?? value} (${meaning.includes("event_state") ? "its state" : meaning})`;
}

function describePoint(step) {
  if (step.name === "note")
    return ["a note from the program"];

  const meanings = VALUES.get(step.name) ?? ["its first value", "its second"];
  const values = step.values.map((value, nth) => meanings[nth] && describeValue(value, meanings[nth])).filter(Boolean);
  return [...explained("named point "), element("code", "", step.name), values.length ? ` with ${values.join(" and ")}` : ""];
}

function whereIs(step) {
  if (step.failed || step.isRemark)
    return step.failed ? "The end" : "Outside the machine";
  return `${cpuName(step.cpu)}, ${CONTEXTS[step.context]}${step.task && !step.context ? ` ${step.task}` : ""}`;
}

function drawStep(step) {
  const part = (tag, name, ...children) => named(name, element(tag, name, ...children)), seen = new Set();
  const time = step.time > startTime ? `, at +${(step.time - startTime).toLocaleString("en")}\u00a0ns` : "";
  const note = !step.alert && step.lastNote !== step && step.lastNote;
  return [
    element("p", "", part("span", "where", ...explained(whereIs(step))), " ",
            part("span", "detail", ...step.failed ? [] : [...describePoint(step), time])),
    part("p", "sentence", ...explained(step.sentence, seen)),
    part("p", "alert", ...step.alert ? ["Mistake: ", ...explained(step.alert, seen)] : []),
    part("p", "last-note", note ? `The last note: ${note.sentence}` : ""),
  ];
}

function drawWords(container, step) {
  container.replaceChildren(...termsIn(`${step.sentence} ${step.alert ?? ""} ${whereIs(step)}`)
    .map(term => element("p", "", ...definition(term))));
  container.scrollTop = 0;
}

// Laying out text is most of a step's cost, so the items that are still within reach stay as they are.
function drawStory(story, view, position, hasManyCpus) {
  const first = Math.max(0, position - STORY_REACH), end = Math.min(position + STORY_REACH, view.length);
  const itemsBetween = (from, to) => view.slice(from, to).map((step, offset) => {
    const at = from + offset, where = hasManyCpus && !step.isRemark ? `${cpuName(step.cpu)}: ` : "";
    const item = element("li", `${lookOf(step)} ${step.notable ? "notable" : ""}`,
                         element("span", "", at + 1), element("span", "", where + step.sentence));
    item.dataset.position = at;
    return Object.assign(item, { view, at });
  });

  for (const item of [...story.children].filter(each => each.view !== view || each.at < first || each.at >= end))
    item.remove();
  story.prepend(...itemsBetween(first, story.firstChild?.at ?? end));
  story.append(...itemsBetween(story.lastChild.at + 1, end));
  for (const item of story.children) {
    item.classList.toggle("ahead", item.at > position);
    item.ariaCurrent = item.at === position ? "step" : null;
  }
  story.scrollTop = story.children[position - first].offsetTop - story.clientHeight / 2;
}
