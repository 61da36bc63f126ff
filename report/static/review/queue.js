// Draws the list of questions.

import { byId, counted, fromTemplate } from "./elements.js";
import { QUESTIONS, isQuestion, state } from "./state.js";

const ENTRIES_AROUND = 60;
const list = byId("queue");

function entryFor(item, isCurrent) {
  const entry = fromTemplate("queue-entry");
  const button = entry.firstElementChild;
  const size = item.size ? ` of ${counted(item.size, "page")}` : "";
  const answer = item.answer === "none" ? "off-topic" : item.answer;
  button.querySelector("small").textContent = answer ? `✓ ${answer}` : `${QUESTIONS[item.kind] ?? "Notice"}${size}`;
  button.querySelector("span").textContent = item.title;
  button.classList.toggle("answered", Boolean(answer));
  Object.assign(button.dataset, { kind: item.kind, item: item.item });
  if (isCurrent) button.setAttribute("aria-current", "true");
  return entry;
}

export function drawQueue() {
  const { items, position, search } = state;
  const start = Math.max(0, position - ENTRIES_AROUND);
  const hadFocus = list.contains(document.activeElement);
  const near = items.slice(start, position + ENTRIES_AROUND);
  list.replaceChildren(...near.map((item, at) => entryFor(item, !search && start + at === position)));
  // Tab stops at one entry, and the arrow keys reach the others.
  const stop = list.children[Math.min(position - start, near.length - 1)]?.firstElementChild;
  if (stop) {
    stop.tabIndex = 0;
    list.scrollTop = stop.offsetTop - list.clientHeight / 3;
    if (hadFocus) stop.focus({ preventScroll: true });
  }
  const done = items.filter((item) => item.answer).length;
  byId("tally").textContent = `${done} of ${items.filter(isQuestion).length.toLocaleString("en")} answered`;
}

export function focusEntry(step) {
  const entries = [...list.querySelectorAll("button")];
  entries[entries.indexOf(document.activeElement) + step]?.focus();
}
