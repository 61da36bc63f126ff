// A search's results on the card: which are ticked, and which has the keyboard.

import { byId, counted } from "./elements.js";
import { showsSearch, state } from "./state.js";

const boxes = () => [...document.querySelectorAll("#found input")];
const unlabelled = () => boxes().filter((box) => "open" in box.dataset);

export const cursorBox = () => boxes().find((box) => box.value === state.search?.cursor);

// A tick is dropped if its page's label has changed since, so that nobody overwrites a label unseen.
export function drawTicks() {
  if (!showsSearch() || !byId("found")) return;
  const { ticked } = state.search;
  for (const box of boxes()) box.checked = ticked.get(box.value) === box.dataset.label;
  state.search.ticked = new Map(boxes().filter((box) => box.checked).map((box) => [box.value, box.dataset.label]));
  const { size } = state.search.ticked;
  byId("ticked").textContent = size ? `Label ${counted(size, "ticked page")}:` : "Tick pages, and then label them:";
  byId("tick-all").lastElementChild.textContent = size ? "Tick none" : "Tick all unlabelled";
}

export function onTick(box) {
  const { search } = state;
  if (box.checked) search?.ticked.set(box.value, box.dataset.label);
  else search?.ticked.delete(box.value);
  drawTicks();
}

export function tickAllOrNone() {
  const { search } = state;
  if (search) search.ticked = new Map(search.ticked.size ? [] : unlabelled().map((box) => [box.value, box.dataset.label]));
  drawTicks();
}

export function moveCursor(step) {
  const all = boxes();
  const box = all[Math.max(0, Math.min(all.indexOf(cursorBox()) + step, all.length - 1))];
  box?.focus({ preventScroll: true });
  box?.closest("li").scrollIntoView({ block: "nearest" });
}

// The action for the ticked pages, or null if there are none.
export function forTicked(action) {
  const { ticked } = state.search;
  return ticked.size ? { ...action, items: [...ticked.keys()], seen: Object.fromEntries(ticked) } : null;
}
