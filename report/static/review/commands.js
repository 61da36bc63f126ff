// What a button with data-command does. Its key, if it has one, is in data-key.

import { undo } from "./answers.js";
import { describe, loadTopics, openDescriptions, reword } from "./descriptions.js";
import { byId } from "./elements.js";
import { learn } from "./learning.js";
import { close, goOn, navigate, search, showMore } from "./moving.js";
import { tickAllOrNone } from "./results.js";
import { closeToast } from "./toast.js";

const COMMANDS = {
  next: () => goOn(1),
  previous: () => goOn(-1),
  close,
  undo: () => navigate(() => undo().then(loadTopics)),
  learn,
  similar: (url) => search("similar", url),
  more: showMore,
  tickAll: tickAllOrNone,
  describe: openDescriptions,
  reword,
  removeDescription: (topic) => describe(topic, ""),
  closeDescriptions: () => byId("describing").close(),
  closeToast,
};

export const run = (button) => COMMANDS[button.dataset.command](button.value);
