// The controls, and the address, which always says what the page shows: #12, or #12&all.

const MOST_MEASURED = 150;
const $ = id => document.getElementById(id);
const hasChoice = steps.some(step => step.shown) && !steps.every(step => step.shown);
let view, lanes, rooms, position = 0, showsAll = null, measuredFor;

// A room is a box that is drawn again at each step, and is as tall at one step as at any other.
const fill = (room, step) => element("div", "", ...room.draw(step));

function measureRooms() {
  const stride = Math.ceil(view.length / MOST_MEASURED);
  measuredFor = `${innerWidth} ${isShort.matches}`;
  for (const { node } of rooms) {
    node.replaceChildren();
    node.style.minHeight = "";
  }
  for (let at = 0, last = -1; at < view.length; last = view[at].index, at += stride) {
    const since = steps.slice(last + 1, view[at].index + 1);
    seek(view[at].index);
    for (const room of rooms.filter(({ panel }) => !at || !panel || since.some(step => touches(step, panel))))
      room.node.append(fill(room, view[at]));
  }
  keepHeights();
}

// In a long run only some steps were measured, so a room may yet grow. It never shrinks.
function keepHeights() {
  const heights = rooms.map(({ node }) => node.getBoundingClientRect().height);
  rooms.forEach(({ node }, nth) => node.style.minHeight = `${heights[nth]}px`);
}

// The lanes come first: they ask for their width, which is free only while nothing has changed.
function show(to) {
  position = Math.max(0, Math.min(to, view.length - 1));

  const step = view[position];
  drawLanes($("lanes"), lanes, view, position);
  $("slider").value = position + 1;
  $("every").checked = showsAll;
  $("position").textContent = `${position + 1} of ${view.length}`;
  $("now").className = lookOf(step);
  seek(step.index);
  for (const room of rooms) {
    room.node.replaceChildren(fill(room, step));
    room.node.parentElement.classList.toggle("changed", Boolean(room.panel) && touches(step, room.panel));
  }
  drawWords($("words"), step);
  drawStory($("story"), view, position, lanes.cpus.size > 1);
  keepHeights();
}

function chooseSteps(all) {
  if (all === showsAll)
    return;
  showsAll = all;
  view = steps.filter(step => step.shown || all || !hasChoice);
  lanes = layOutLanes(view);
  $("slider").max = view.length;
  $("position").style.minWidth = `${2 * String(view.length).length + 3}ch`;
  $("legend").replaceChildren(...drawLegend(lanes, view));
  rooms = [{ node: $("now").firstChild, draw: drawStep }, ...placePanels($("panels"), view)];
  measureRooms();
}

// With no step in the address, a search's run opens past its set-up.
function followAddress() {
  const [number, ...flags] = location.hash.slice(1).split("&");
  chooseSteps(hasChoice && flags.includes("all"));
  show(number ? parseInt(number, 10) - 1 || 0 : view.findIndex(step => step.name === "body.begin"));
}

// Browsers allow some 200 changes of address in 10 seconds, and a key that is held makes more.
const ADDRESS_BURST = 80, MS_PER_ADDRESS = 150;
let addressDebt = 0, lateAddress;

function writeAddress() {
  const now = performance.now();
  clearTimeout(lateAddress);
  if (addressDebt - now > ADDRESS_BURST * MS_PER_ADDRESS) {
    lateAddress = setTimeout(writeAddress, MS_PER_ADDRESS);
    return;
  }
  addressDebt = Math.max(addressDebt, now) + MS_PER_ADDRESS;
  history.replaceState(null, "", `#${position + 1}${showsAll ? "&all" : ""}`);
}

function go(to) {
  show(to);
  writeAddress();
}

function goToNotable(direction) {
  let to = position + direction;
  while (view[to] && !view[to].notable)
    to += direction;
  go(to);
}

// After the last it starts again. A failure is always the last step, so its causes come first.
const isMistake = step => Boolean(step.alert || step.failed);

function goToMistake() {
  const next = view.findIndex((step, at) => at > position && isMistake(step));
  go(next < 0 ? view.findIndex(isMistake) : next);
}

function toggleEvery() {
  const index = view[position].index;
  chooseSteps(hasChoice && !showsAll);
  go(view.findLastIndex(step => step.index <= index));
}

const CONTROLS = [
  ["first", ["Home"], () => go(0)],
  ["last", ["End"], () => go(view.length)],
  ["back", ["ArrowLeft"], () => go(position - 1)],
  ["forward", ["ArrowRight"], () => go(position + 1)],
  ["earlier", ["PageUp", "p", "P"], () => goToNotable(-1)],
  ["later", ["PageDown", "n", "N"], () => goToNotable(1)],
  ["mistake", ["m", "M"], goToMistake],
  ["every", ["a", "A"], toggleEvery],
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
  addEventListener("resize", () => {
    if (measuredFor !== `${innerWidth} ${isShort.matches}`)
      measureRooms();
    show(position);
  });
  addEventListener("hashchange", () => {
    clearTimeout(lateAddress);
    followAddress();
  });
  addEventListener("pageshow", () => show(position)); // over any values that the browser put back
}

document.title = $("title").textContent = run.title;
$("parent").href = `./${encodeURIComponent(run.parent)}`;
$("parent").hidden = !run.parent;
const seenInIntro = new Set();
$("intro").append(...run.intro.split("\n").map(line => element("p", "", ...explained(line, seenInIntro))));
$("about").hidden = !run.intro;
$("about").open = !isShort.matches && !isNarrow.matches;
$("cut").textContent = run.cut;
$("cut").hidden = !run.cut;
$("every").disabled = $("every-label").hidden = !hasChoice;
$("mistake").disabled = $("mistake").hidden = !steps.some(isMistake);
if (steps.length) {
  followAddress();
  listen();
} else {
  $("now").textContent = "The run passed no point. Was the timeline its machine's observer?";
}
