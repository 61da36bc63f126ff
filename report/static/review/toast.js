// The message at the foot of the screen. An error stays until it is closed, or the next message comes.

import { byId } from "./elements.js";
import { state } from "./state.js";

const SHOWN_MS = 8000;
const box = byId("toast");

export const showsError = () => !box.hidden && box.className === "failed";

export function toast(text, { failed = false, canUndo = false } = {}) {
  byId("toast-text").textContent = text;
  byId("toast-undo").hidden = !canUndo;
  Object.assign(box, { hidden: false, className: failed ? "failed" : "" });
  clearTimeout(state.toastTimer);
  if (!failed) state.toastTimer = setTimeout(() => box.matches(":hover, :focus-within") || closeToast(), SHOWN_MS);
}

export const toastError = (error) => toast(error.message, { failed: true });

export function closeToast() {
  box.hidden = true;
}

// An open dialog covers and disables all else, so the message moves into it.
export function placeToast() {
  (document.querySelector("dialog[open]") ?? byId("review")).append(byId("messages"));
}
