// The controls, the current step's sentence, and the list of steps around it.

const STORY_REACH = 28;
const $ = id => document.getElementById(id);
const startTime = steps.find(step => step.time)?.time ?? 0;
let view, lanes, panels, position = 0;

function drawStep(step) {
  const task = step.task && !step.context ? ` ${step.task}` : "";
  const time = step.time > startTime ? ` at +${(step.time - startTime).toLocaleString("en")} ns` : "";
  $("now").className = lookOf(step);
  $("where").textContent = step.failed ? "The end" : step.isRemark ? "Outside the machine" : `${cpuName(step.cpu)}, ${CONTEXTS[step.context]}${task}`;
  $("detail").textContent = step.failed ? "" : (step.name === "note" ? "the program's note" : `${step.name}(${step.values})`) + time;
  $("sentence").textContent = step.sentence;
  $("alert").textContent = step.alert ?? "";
  $("last-note").textContent = step.lastNote && step.lastNote !== step ? `The last note: ${step.lastNote.sentence}` : "";
}

function drawStory() {
  const first = Math.max(0, position - STORY_REACH), story = $("story");
  const items = view.slice(first, position + STORY_REACH).map((step, offset) => {
    const at = first + offset, where = lanes.cpus.size > 1 && !step.isRemark ? `${cpuName(step.cpu)}: ` : "";
    const item = element("li", `${lookOf(step)} ${step.notable ? "notable" : ""} ${at > position ? "ahead" : ""}`,
                         element("span", "", at + 1), element("span", "", where + step.sentence));
    item.dataset.position = at;
    return item;
  });
  story.replaceChildren(...items);
  items[position - first].setAttribute("aria-current", "step");
  story.scrollTop = items[position - first].offsetTop - story.clientHeight / 2;
}

// The lanes come first: they ask for their width, which is free only while nothing has changed.
function go(to) {
  position = Math.max(0, Math.min(to, view.length - 1));
  drawLanes($("lanes"), lanes, view, position);
  $("slider").value = position + 1;
  $("position").textContent = `${position + 1} of ${view.length}`;
  seek(view[position].index);
  drawStep(view[position]);
  drawPanels($("panels"), panels, view[position]);
  drawStory();
}

function goToNotable(direction) {
  let to = position + direction;
  while (view[to] && !view[to].notable)
    to += direction;
  go(to);
}

// Keep the place when the choice of steps changes.
function chooseSteps() {
  const index = view?.[position].index ?? 0;
  view = steps.filter(step => step.shown || $("every").checked);
  lanes = layOutLanes(view);
  panels = panelsFor(view);
  $("slider").max = view.length;
  go(view.findLastIndex(step => step.index <= index));
}

// page.html#12 opens at step 12. Otherwise a search's run opens past its set-up.
function goToStart() {
  go(parseInt(location.hash.slice(1), 10) - 1 || (location.hash ? 0 : view.findIndex(step => step.name === "body.begin")));
}

const CONTROLS = [
  ["first", ["Home"], () => go(0)],
  ["last", ["End"], () => go(view.length)],
  ["back", ["ArrowLeft"], () => go(position - 1)],
  ["forward", ["ArrowRight"], () => go(position + 1)],
  ["earlier", ["PageUp", "p", "P"], () => goToNotable(-1)],
  ["later", ["PageDown", "n", "N"], () => goToNotable(1)],
  ["every", ["a", "A"], chooseSteps],
];

function listen() {
  for (const [id, , action] of CONTROLS)
    $(id).addEventListener("click", action);
  $("slider").addEventListener("input", () => go($("slider").value - 1));
  addEventListener("keydown", event => {
    const control = CONTROLS.find(([, keys]) => keys.includes(event.key));
    if (!control || event.altKey || event.ctrlKey || event.metaKey)
      return;
    event.preventDefault();
    $(control[0]).click();
  });
  addEventListener("click", event => {
    const target = event.target.closest("[data-position]");
    if (target)
      go(Number(target.dataset.position));
  });
  addEventListener("resize", () => go(position));
  addEventListener("hashchange", goToStart);
}

document.title = $("title").textContent = run.title;
$("intro").append(...run.intro.split("\n").map(line => element("p", "", line)));
$("cut").textContent = run.cut;
$("cut").hidden = !run.cut;
$("every").checked = !steps.some(step => step.shown);
$("every").disabled = $("every-label").hidden = $("every").checked || steps.every(step => step.shown);
if (steps.length) {
  chooseSteps();
  goToStart();
  listen();
} else {
  $("sentence").textContent = "The run passed no point. Was the timeline its machine's observer?";
}
