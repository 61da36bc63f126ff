// The keyboard. Typing is never taken for commands.

import { choose } from "./answers.js";
import { card, isInSight, nameField, revealCard, setName, startTyping, typedName } from "./card.js";
import { run } from "./commands.js";
import { submitDescription } from "./descriptions.js";
import { byId, isTextField } from "./elements.js";
import { close, enterResults, goOn } from "./moving.js";
import { focusEntry } from "./queue.js";
import { moveCursor } from "./results.js";
import { state } from "./state.js";
import { closeToast, showsError, toast } from "./toast.js";

const TYPING_PAUSE_MS = 500;
const ARROWS = { ArrowDown: 1, ArrowUp: -1 };

// Each press closes one thing. An error goes with the name that it is about.
function onEscape(event) {
  const [hadError, isNaming] = [showsError(), nameField.value || event.target === nameField];
  closeToast();
  if (!hadError && (byId("describing").open || !byId("review").contains(event.target) && isTextField(event.target))) return;
  event.preventDefault();
  if (isNaming) setName("");
  else if (hadError) return;
  else if (event.target.id === "words") {
    event.target.value = "";
    card.focus({ preventScroll: true });
    close();
  } else if (isInSight()) close();
}

function onKeyInField(event) {
  const { key, target } = event;
  const action = {
    "words ArrowDown": enterResults,
    "described-topic Enter": () => byId("description").focus(),
    "description Enter": submitDescription,
  }[`${target.id} ${key}`];
  if (!action) return;
  event.preventDefault();
  action();
}

function onKeyWhileNaming(event) {
  const startsAnother = state.isNameHeldBack && event.key === "t";
  state.isNameHeldBack = false;
  if (startsAnother) return event.preventDefault();
  if (event.key.length === 1 || event.key === "Backspace") {
    if (!isInSight()) revealCard();
    return startTyping();
  }
  if (event.key !== "Enter" || event.repeat || !typedName()) return;
  if (state.offer || state.pendingSteps) choose(byId("suggestion"));
  else toast("This card takes no topic. Esc clears the name.");
}

// The toolbar's keys work anywhere on the page. A card's keys never label what is out of sight.
function actionFor(key) {
  const seesCard = isInSight() && !byId("describing").open;
  const buttons = [...byId("toolbar").querySelectorAll("[data-key]"), ...(seesCard ? card.querySelectorAll("[data-key]") : [])];
  const button = buttons.find((other) => other.dataset.key === key);
  if (button) return () => (button.dataset.command ? run(button) : choose(button));
  if (key === "/") return () => (byId("words").focus(), byId("words").select());
  // `t` works on any card, so that the letters after it are never taken for answers.
  return seesCard && { t: startTyping, j: () => goOn(1), k: () => goOn(-1), Enter: () => {} }[key];
}

function onCommandKey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key !== "Enter" && !/^[\p{L}\p{N}/]$/u.test(key)) return;
  if (event.repeat && key !== "j" && key !== "k") return; // A key that is held down must not run through the queue.
  const action = actionFor(key);
  // A letter that means nothing here starts a word, and the rest of that word is no command either.
  if (!action || performance.now() - state.strayKeyAt < TYPING_PAUSE_MS) {
    state.strayKeyAt = performance.now();
    if (isInSight() && !byId("describing").open) toast("That key does nothing here. Press t to type a topic, or / to search.");
    return;
  }
  event.preventDefault();
  action();
}

function onArrow(event) {
  const move = event.target.closest("#queue") ? focusEntry : event.target.closest("#found") && moveCursor;
  if (!move) return;
  event.preventDefault();
  move(ARROWS[event.key]);
}

export function onKey(event) {
  const { key, target } = event;
  if (!key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "Escape") return onEscape(event);
  if (target !== nameField && isTextField(target)) return onKeyInField(event);
  if (key in ARROWS) return onArrow(event);
  const controls = { Enter: "a[href], button, summary, canvas", " ": "button, summary, [type=checkbox]" }[key];
  if (controls && target.matches(controls)) return;
  if ((target === nameField || nameField.value) && !byId("describing").open) onKeyWhileNaming(event);
  else onCommandKey(event);
}
