// What is wrong with the looks of a timeline's page, at this size and at any step. It is left at the step that it was at.
(() => {
  const faults = new Set(), all = selector => [...document.querySelectorAll(selector)];
  const box = node => node.getBoundingClientRect();

  // A colour is rgb(0-255 ...) or color(srgb 0-1 ...), and may end in an alpha.
  function parse(colour) {
    const [r, g, b, alpha = 1] = colour.match(/[\d.]+/g).map(Number), scale = colour.startsWith("rgb") ? 255 : 1;
    return { rgb: [r / scale, g / scale, b / scale], alpha };
  }
  const over = ({ rgb, alpha }, under) => rgb.map((part, i) => alpha * part + (1 - alpha) * under[i]);
  const behind = node => node ? over(parse(getComputedStyle(node).backgroundColor), behind(node.parentElement)) : [1, 1, 1];
  const opacity = node => node ? getComputedStyle(node).opacity * opacity(node.parentElement) : 1;
  const luminance = rgb => rgb.map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0.05);

  function checkContrast() {
    for (const node of all("body *").filter(each => each.checkVisibility() &&
                                            [...each.childNodes].some(child => child.data?.trim()))) {
      const style = getComputedStyle(node), paper = behind(node);
      const ink = over({ ...parse(node instanceof SVGElement ? style.fill : style.color), alpha: opacity(node) }, paper);
      const ratio = luminance(ink) / luminance(paper);
      if (Math.max(ratio, 1 / ratio) < 4.5)
        faults.add(`'${node.textContent}' is too faint`);
    }
  }

  const layout = () => all("#now, #chart, .panel").map(node => Math.round(box(node).top) + Math.round(box(node).height) / 1000).join();
  // To draw each step in turn is slow. With all of them on top of each other, one layout shows the worst.
  const first = layout(), start = position, drawn = new Set();
  for (const step of view) {
    seek(step.index);
    for (const room of rooms) {
      const content = fill(room, step);
      if (drawn.size < drawn.add(content.innerHTML).size)
        room.node.append(content);
    }
  }
  if (layout() !== first)
    faults.add("the panels jump between steps");
  for (const node of all("html, .panel, .label, #now").filter(each => each.scrollWidth > each.clientWidth))
    faults.add(`'${node.textContent.slice(0, 30)}' is cut`);
  show(Math.max(view.findIndex(isMistake), start));
  checkContrast();
  show(start);
  // On a phone the panels are in one column, and the last may need a scroll.
  for (const panel of all(".panel.leading").filter(each => box(each)[isNarrow.matches ? "top" : "bottom"] > innerHeight))
    faults.add(`the panel '${panel.firstChild.textContent}' is off the screen`);
  scrollTo(0, document.body.scrollHeight);
  if (box(all("nav")[0]).top < 0)
    faults.add("the controls scroll away");
  scrollTo(0, 0);
  return [...faults];
})()
