// Draws the card. The server writes it, with the key and the action of every answer on its button.

import { byId, isTextField } from "./elements.js";
import * as requests from "./requests.js";
import { cursorBox, drawTicks } from "./results.js";
import { shown, showsSearch, state } from "./state.js";
import { placeToast } from "./toast.js";

const PARTS = ["card-top", "card-topics", "card-others", "card-evidence"];
const LEAST_VISIBLE_PIXELS = 120;

export const card = byId("card");
export const nameField = byId("topic");
export const typedName = () => nameField.value.trim();

async function partsFor(item) {
  if (!item) return byId("all-done").content.cloneNode(true);
  try {
    const holder = Object.assign(document.createElement("template"), { innerHTML: await requests.card(item) });
    holder.content.getElementById("reason").textContent = item.reason ?? "";
    return holder.content;
  } catch (error) {
    const parts = byId("no-card").content.cloneNode(true); // The last card's buttons must go.
    parts.querySelector(".remark").textContent = error.message;
    return parts;
  }
}

// The card stands beside the queue, or in a dialog over the page.
function placeCard() {
  const [dialog, slot] = [byId("aside"), byId("card-slot")];
  if (dialog.contains(card) === Boolean(state.aside)) return;
  slot.style.minHeight = state.aside ? `${slot.offsetHeight}px` : ""; // So that the page behind does not move.
  (state.aside ? dialog : slot).append(card);
  if (state.aside) dialog.showModal();
  else dialog.close();
  placeToast();
}

export async function drawCard() {
  const item = shown();
  if (byId("found") && state.search?.item === card.dataset.item) state.search.scrollTop = byId("found").scrollTop;
  const parts = await partsFor(item);
  const [focused, wasTyping] = [document.activeElement, document.activeElement === nameField];
  for (const id of PARTS) byId(id).replaceWith(parts.getElementById(id));
  card.dataset.item = item?.item ?? "";
  placeCard();
  const { naming, suggestion } = byId("card-top").dataset;
  state.offer = naming ? { naming: JSON.parse(naming), suggestion } : null;
  drawName();
  drawTicks();
  if (showsSearch()) byId("found")?.scrollTo(0, state.search.scrollTop ?? 0);
  byId("announcement").textContent = [...card.querySelectorAll(".question, h2")].map((line) => line.textContent).join(" ");
  if (wasTyping) startTyping();
  else if (!focused.isConnected) focusCard();
}

// A typed name takes the place of the suggested one on the Enter button.
export function drawName() {
  byId("naming").hidden = !state.offer && !nameField.value && document.activeElement !== nameField;
  if (!state.offer) return;
  const { naming, suggestion } = state.offer;
  const name = typedName() || (showsSearch() && state.search.lastName);
  const action = name ? { ...naming, label: name } : suggestion && JSON.parse(suggestion);
  const button = byId("suggestion");
  button.hidden = !action;
  button.dataset.action = JSON.stringify(action);
  button.lastElementChild.textContent = action?.label === "none" ? "Off-topic" : action?.label;
}

export function setName(text) {
  nameField.value = text;
  state.isNameHeldBack = false;
  if (text) startTyping();
  else if (document.activeElement === nameField) (cursorBox() ?? card).focus({ preventScroll: true });
  drawName();
}

export function startTyping() {
  byId("naming").hidden = false;
  nameField.focus({ preventScroll: true });
}

// It never takes the keyboard from a field, where the next letters would become commands.
export function focusCard() {
  if (!isTextField(document.activeElement)) (cursorBox() ?? card).focus({ preventScroll: true });
}

export function isInSight() {
  const box = card.getBoundingClientRect();
  return box.bottom > LEAST_VISIBLE_PIXELS && box.top < innerHeight - LEAST_VISIBLE_PIXELS;
}

export function revealCard() {
  const isCovered = card.getBoundingClientRect().top < document.querySelector("nav").getBoundingClientRect().bottom;
  if (!state.aside && (isCovered || !isInSight())) card.scrollIntoView({ behavior: "instant" });
}
