"use strict";
/* include: src/user/timeline/page/words.js */

// A lesson's questions, which src/cli/course/question.c describes. Without this script they are
// lists, each with its answer folded away.

// Answers last as long as the tab does. A browser that refuses storage only forgets them.
function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(location.pathname)) ?? {};
  } catch {
    return {};
  }
}
const answers = recall();

function remember(number, fields) {
  answers[number] = { ...answers[number], ...fields };
  try {
    sessionStorage.setItem(location.pathname, JSON.stringify(answers));
  } catch {}
}

function makeQuestion(details, number) {
  const list = details.previousElementSibling, form = element("form", "question");
  const right = details.querySelector("strong").textContent, verdict = element("output", "");
  const choices = [...list.children].map(item => element("label", "",
    Object.assign(element("input", ""), { type: "radio", name: "choice", value: item.textContent[0] }),
    element("span", "", ...item.childNodes)));

  function judge(choice) {
    verdict.className = !choice ? "" : choice === right ? "right" : "wrong";
    verdict.textContent = !choice ? "Choose one first." : choice === right ? "Right." : `Not ${choice}. Try again.`;
  }
  form.autocomplete = "off";
  form.append(list.previousElementSibling, ...choices, element("p", "", element("button", "primary", "Check"), verdict));
  list.replaceWith(form);
  form.append(details);
  details.querySelector("summary").textContent = "Show the answer";

  const { choice, isOpen } = answers[number] ?? {};
  details.open = isOpen;
  if (choice)
    judge(form.elements.choice.value = choice);
  form.addEventListener("change", () => verdict.textContent = "");
  form.addEventListener("submit", event => {
    event.preventDefault();
    judge(form.elements.choice.value);
    details.open ||= form.elements.choice.value === right;
    remember(number, { choice: form.elements.choice.value, isOpen: details.open });
  });
  details.addEventListener("toggle", () => remember(number, { isOpen: details.open }));
  return form;
}

// All that follows the first question would give it away.
function holdBackAfter(form) {
  const rest = Object.assign(element("div", ""), { id: "steps" }), details = form.querySelector("details");
  const notice = Object.assign(element("p", "", "The lesson goes on once you have the answer."), { id: "waiting" });
  while (form.nextSibling)
    rest.append(form.nextSibling);
  form.after(notice, rest);

  function update() {
    const isShown = details.open || Boolean(answers.rest) || rest.contains(document.getElementById(location.hash.slice(1)));
    if (isShown)
      remember("rest", {});
    rest.hidden = !isShown;
    notice.hidden = isShown;
  }
  update();
  form.addEventListener("submit", update);
  details.addEventListener("toggle", update);
  addEventListener("hashchange", update);
}

// Each word is marked once under each heading.
function explainWords() {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), texts = [];
  while (walker.nextNode())
    texts.push(walker.currentNode);

  let seen = new Set();
  for (const text of texts) {
    if (text.parentElement.closest("h1, h2"))
      seen = new Set();
    else if (!text.parentElement.closest("a, code, table, label, summary, button, output"))
      text.replaceWith(...explained(text.data, seen));
  }
}

const forms = [...document.querySelectorAll("ul + details")].map(makeQuestion);
if (forms.length)
  holdBackAfter(forms[0]);
explainWords();
