// Saving an answer, and taking it back.

import { drawCard, isInSight, nameField, revealCard, setName } from "./card.js";
import { byId } from "./elements.js";
import { closeAside, goTo, navigate } from "./moving.js";
import { drawQueue } from "./queue.js";
import * as requests from "./requests.js";
import { forTicked } from "./results.js";
import { nextOpen, placeOf, setAnswers, setItems, shown, showsSearch, state } from "./state.js";
import { toast } from "./toast.js";

export const GLANCE_MS = 400; // Nobody has read a card sooner after it took another's place.

export function drawUndo() {
  byId("undo").setAttribute("aria-disabled", !state.answers.length);
  byId("undo").title = state.answers.at(-1)?.message ?? "";
}

// `origin` is what an undo goes back to: an item of the queue, or a search with its ticks.
export async function save(action, origin = {}) {
  const saved = await requests.label(action);
  setAnswers([...state.answers, { ...saved, ...origin }]);
  drawUndo();
  toast(`Saved. ${saved.message}`, { canUndo: true });
}

// Takes the action from the button at once, so that it can only be about the card that is on screen.
export function choose(button, waitMs = GLANCE_MS) {
  if (!isInSight()) {
    revealCard();
    state.replacedAt = performance.now();
  }
  if (state.pendingSteps || performance.now() - state.replacedAt < waitMs) {
    state.isNameHeldBack = Boolean(nameField.value);
    if (state.isNameHeldBack) nameField.select();
    return toast("Not saved: the card had only just changed. Look at it, and answer again.");
  }
  if (button.hidden) return;
  const offered = JSON.parse(button.dataset.action);
  const action = showsSearch() ? forTicked(offered) : offered;
  const typed = button.id === "suggestion" ? nameField.value : "";
  if (action) return navigate(() => answer(action, typed));
  if (typed) state.search.lastName = offered.label;
  setName("");
  toast("Not saved: no page is ticked. Tick some, and answer again.");
}

async function answer(action, typed) {
  const { kind, item } = shown();
  const origin = state.aside ? {} : state.search ? { search: item, ticked: action.seen } : { kind, item };
  try {
    await save(action, origin);
  } catch (error) {
    if (error.isOutdated) await drawCard();
    state.replacedAt = performance.now();
    if (typed && document.activeElement !== nameField) {
      setName(typed);
      nameField.select();
    }
    throw error;
  }
  markAnswered(action, placeOf({ kind, item }));
  if (showsSearch()) return stayOnResults(action);
  await (state.aside ? closeAside() : goTo(nextOpen(state.position + 1)));
  state.replacedAt = performance.now();
}

// A label also answers the queue's questions about the same pages or hosts.
function markAnswered({ file, items, label, group }, place) {
  const kinds = { topics: ["topic"], spam: label === "spam" ? ["topic", "spam"] : ["spam"] }[file] ?? [];
  state.items.forEach((item, at) => {
    const isCovered = kinds.includes(item.kind) && items.includes(item.item) && !(group && item.answer);
    if (at === place || isCovered) item.answer = label;
  });
}

async function stayOnResults({ items, label }) {
  for (const url of items) state.search.ticked.delete(url);
  if (label !== "none") state.search.lastName = label;
  drawQueue();
  await drawCard();
}

export async function undo() {
  const last = state.answers.at(-1);
  if (!last) return toast("This tab has nothing to undo.");
  const message = await requests.undo(last.number).catch((error) => {
    if (!error.isOutdated) throw error; // Otherwise a copy of this tab has undone it, or it is too old.
  });
  setAnswers(state.answers.slice(0, -1));
  drawUndo();
  toast(message ? `Undone. ${message}` : "That answer can no longer be undone.");
  const isInQueue = placeOf(last) >= 0 && !byId("describing").open;
  if (isInQueue) state.position = placeOf(last);
  if (placeOf(last) >= 0) state.items[placeOf(last)].answer = null;
  setItems(await requests.queue());
  if (isInQueue) return goTo(state.position);
  if (last.search && last.search === state.search?.item) state.search.ticked = new Map(Object.entries(last.ticked));
  drawQueue();
  await drawCard();
}
