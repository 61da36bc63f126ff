// The mouse and touch, and buttons that are pressed by keyboard.

import { GLANCE_MS, choose } from "./answers.js";
import { run } from "./commands.js";
import { goTo, navigate, openAside } from "./moving.js";
import { placeOf, state } from "./state.js";
import { inTurn } from "./steps.js";

const DOUBLE_CLICK_MS = 1000;
const DOUBLE_CLICK_PIXELS = 8;

// How long a card must have been there for this click to count. The second click of a slow double click lands on
// whatever the first one brought there.
function waitFor({ detail, clientX: x, clientY: y }) {
  const last = state.lastClick;
  state.lastClick = { x, y };
  if (!detail) return GLANCE_MS; // By keyboard
  return last && Math.hypot(x - last.x, y - last.y) < DOUBLE_CLICK_PIXELS ? DOUBLE_CLICK_MS : 0;
}

export function onClick(event) {
  const [target, waitMs] = [event.target.closest("button, a"), waitFor(event)];
  if (!target) return;
  const { action, command, adopt, explain, kind, item } = target.dataset;
  if (action) choose(target, waitMs);
  else if (command) run(target);
  else if (kind) navigate(() => goTo(placeOf({ kind, item })));
  else if (adopt) openAside(adopt, target.value, target);
  else if (explain && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    openAside("any", explain, target);
  }
  // A button may bring another card, and a second press of it must not answer that one.
  if ((command || kind) && state.pendingSteps) inTurn(() => (state.replacedAt = performance.now()));
}
