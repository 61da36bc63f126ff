// The dialog in which topics are described.

import { save } from "./answers.js";
import { drawCard } from "./card.js";
import { byId, counted, fromTemplate } from "./elements.js";
import * as requests from "./requests.js";
import { state } from "./state.js";
import { inTurn } from "./steps.js";
import { placeToast } from "./toast.js";

const [dialog, topicField, textField] = ["describing", "described-topic", "description"].map(byId);

const keyOf = (name) => name.normalize().toLowerCase().replace(/\s*\/\s*/g, "/").replace(/\s+/g, " ").trim();
const rowOf = (name) => state.topics.find((row) => keyOf(row.topic) === keyOf(name));

function entryFor({ topic, pages, description }) {
  const entry = fromTemplate("topic-entry");
  const [describe, remove] = entry.querySelectorAll("button");
  entry.querySelector("b").textContent = topic;
  entry.querySelector(".count").textContent = pages ? counted(pages, "page") : "no page yet";
  entry.querySelector("p").textContent = description === "" ? "Described by its name alone." : description;
  describe.textContent = description ? "Reword" : "Describe";
  remove.hidden = description === null;
  describe.ariaLabel = `${describe.textContent} ${topic}`;
  remove.ariaLabel = `Remove the description of ${topic}`;
  describe.value = remove.value = topic;
  return entry;
}

// A known topic's description is filled in, but never over a typed one.
export function drawForm() {
  const present = rowOf(topicField.value)?.description ?? "";
  if (textField.value === state.prefilled) textField.value = state.prefilled = present;
  byId("present").textContent = present && present !== textField.value ? `It replaces: ${present}` : "";
}

export async function loadTopics() {
  if (!dialog.open) return;
  state.topics = await requests.topics();
  const focused = document.activeElement;
  byId("topic-list").replaceChildren(...state.topics.map(entryFor));
  byId("described-names").replaceChildren(...state.topics.map(({ topic }) => new Option("", topic)));
  if (!focused.isConnected) byId("topic-list").focus();
  drawForm();
}

// It opens at once, so that the next letters go to its field.
export function openDescriptions() {
  if (dialog.open || state.aside) return;
  dialog.showModal();
  topicField.focus();
  placeToast();
  inTurn(loadTopics);
}

export function reword(topic) {
  topicField.value = topic;
  textField.value = state.prefilled;
  drawForm();
  textField.focus();
}

// The form is emptied at once for the next topic. A refused text comes back to it, or else stands in the message.
export function submitDescription() {
  const [topic, text] = [topicField.value.trim(), textField.value.trim()];
  if (!topic || !text) return (topic ? textField : topicField).focus();
  topicField.value = textField.value = state.prefilled = "";
  drawForm();
  topicField.focus();
  describe(topic, text, (error) => {
    if (topicField.value || textField.value) return (error.message += ` Your text for ${topic} was: ${text}`);
    [topicField.value, textField.value] = [topic, text];
    textField.focus();
  });
}

export function describe(topic, text, onRefusal = () => {}) {
  const seen = { [topic]: rowOf(topic)?.description ?? "" };
  inTurn(async () => {
    try {
      await save({ file: "descriptions", items: [topic], label: text, seen });
      await drawCard(); // A new topic gets its key.
    } catch (error) {
      onRefusal(error);
      throw error;
    } finally {
      await loadTopics();
    }
  });
}
