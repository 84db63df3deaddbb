// The glossary's words, explained where they appear. A course's pages use this too.

// Strings among `children` become text nodes, so nothing from a run is ever read as HTML.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// The rows of a page's tables, as plain text.
const rowsOf = markdown => markdown.split("\n").filter(line => line.startsWith("| ")).map(line =>
  line.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").replace(/[`*]/g, "").split("|").slice(1, -1).map(cell => cell.trim()));

// Only the first part is for a student: the rest has words, such as "work", that a lesson uses freely.
const glossary = /* include: docs/glossary.md */;
const TERMS = new Map(rowsOf(glossary.split("\n## Words of the source")[0])
  .filter(([words]) => words !== "word" && words !== "---")
  .flatMap(([words, meaning]) => words.split(", ").map(word => [word.toLowerCase(), { words, meaning }])));
const TERM_PATTERN = new RegExp(`(?<![\\w.:-])(${[...TERMS.keys()].sort((a, b) => b.length - a.length)
  .map(word => word.replace(/[^\w ]/g, "\\$&").replaceAll(" ", "\\s")).join("|")})(?:s|es|d|ed|ing)?(?![\\w-]|[.:]\\w)`, "gi");

const termOf = match => TERMS.get(match[1].toLowerCase().replace(/\s/g, " "));
const termsIn = text => [...new Set([...text.matchAll(TERM_PATTERN)].map(termOf))];
const definition = ({ words, meaning }) => [element("b", "", `${words}: `), meaning];

// `text` as nodes, with the first use of each word that is not in `seen` marked.
function explained(text, seen = new Set()) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(TERM_PATTERN)) {
    const term = termOf(match);
    if (seen.has(term))
      continue;
    seen.add(term);
    nodes.push(text.slice(end, match.index), Object.assign(element("span", "term", match[0]), { term, tabIndex: 0 }));
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

const meaning = Object.assign(element("div", ""), { id: "meaning", role: "tooltip", hidden: true });

function showMeaning({ target }) {
  meaning.hidden = !target.term;
  if (!target.term)
    return;
  meaning.replaceChildren(...definition(target.term));
  target.setAttribute("aria-describedby", meaning.id);
  const word = target.getBoundingClientRect(), { offsetWidth: width, offsetHeight: height } = meaning;
  meaning.style.left = `${Math.max(8, Math.min(word.left, document.documentElement.clientWidth - width - 8))}px`;
  meaning.style.top = `${word.bottom + height + 8 < innerHeight ? word.bottom + 4 : word.top - height - 4}px`;
}

document.body.append(meaning);
for (const type of ["mouseover", "focusin", "click"])
  addEventListener(type, showMeaning);
for (const type of ["scroll", "keydown"])
  addEventListener(type, () => meaning.hidden = true);
