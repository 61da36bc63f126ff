// Going from one card to another: through the queue, to a search's results, and to whatever a link names.

import { drawCard, focusCard, revealCard, setName } from "./card.js";
import { byId, isTextField, selectorOf } from "./elements.js";
import { drawQueue } from "./queue.js";
import { moveCursor } from "./results.js";
import { showsSearch, state } from "./state.js";
import { inTurn } from "./steps.js";

const RESULTS = 50;
const words = byId("words");

// A name that was typed belongs to the card that is being left.
export function navigate(step) {
  setName("");
  return inTurn(step);
}

export async function goTo(place) {
  if (state.search && document.activeElement !== words) words.value = "";
  Object.assign(state, { aside: null, search: null, position: Math.max(0, Math.min(place, state.items.length)) });
  // Whoever chose Skip or Back by keyboard may press it again, and Enter on the card would be an answer.
  const command = document.querySelector(".leaving :focus-visible")?.dataset.command;
  drawQueue();
  await drawCard();
  focusCard();
  if (command && !isTextField(document.activeElement)) document.querySelector(`#card [data-command="${command}"]`)?.focus();
  revealCard();
}

export function goOn(step) {
  if (showsSearch()) moveCursor(step);
  else if (!state.aside) navigate(() => goTo(state.position + step));
}

export function openAside(kind, item, opener) {
  navigate(async () => {
    state.aside = { kind, item, opener: state.aside?.opener ?? selectorOf(opener) };
    await drawCard();
    focusCard();
    state.replacedAt = performance.now();
  });
}

// Back on its link, a second Enter opens the same card again, and does not answer the one behind.
export async function closeAside() {
  const opener = state.aside?.opener;
  state.aside = null;
  drawQueue();
  await drawCard();
  focusCard();
  if (opener && !isTextField(document.activeElement)) document.querySelector(opener)?.focus({ preventScroll: true });
}

export function close() {
  if (state.aside || state.search) navigate(() => (state.aside ? closeAside() : goTo(state.position)));
}

// `kind` is "search" for words, or "similar" for a page.
export function search(kind, item) {
  return navigate(async () => {
    if (kind !== "search") words.value = "";
    Object.assign(state, { aside: null, search: { kind, item, limit: RESULTS, ticked: new Map() } });
    drawQueue();
    await drawCard();
    focusCard();
    if (document.activeElement !== words) revealCard();
  });
}

// The keyboard stays in the box, where the user may go on typing. A second Enter takes it to the results.
export function submitSearch() {
  const item = words.value.trim();
  if (!item) close();
  else if (state.search?.item === item) enterResults();
  else search("search", item);
}

export function enterResults() {
  if (showsSearch() && !state.pendingSteps) moveCursor(0);
}

export function showMore() {
  inTurn(async () => {
    if (!showsSearch()) return;
    state.search.limit *= 2;
    moveCursor(Infinity);
    await drawCard();
    if (!isTextField(document.activeElement)) moveCursor(1);
  });
}
