// Starts the review page, and connects its events to what they do.

import { drawUndo } from "./answers.js";
import { drawCard, drawName, focusCard, nameField } from "./card.js";
import { onClick } from "./clicks.js";
import { drawForm, submitDescription } from "./descriptions.js";
import { byId } from "./elements.js";
import { onKey } from "./keys.js";
import { catchUpWithAnswers, catchUpWithRuns } from "./learning.js";
import { closeAside, navigate, submitSearch } from "./moving.js";
import { drawQueue } from "./queue.js";
import * as requests from "./requests.js";
import { onTick } from "./results.js";
import { firstToShow, setItems, state } from "./state.js";
import { inTurn } from "./steps.js";
import { placeToast, toastError } from "./toast.js";

function onSubmit(id, submit) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
nameField.addEventListener("input", drawName);
onSubmit("search", submitSearch);
byId("card").addEventListener("change", ({ target }) => target.type === "checkbox" && onTick(target));
byId("card").addEventListener("focusin", ({ target }) => {
  const box = target.closest("#found li")?.querySelector("input");
  if (box && state.search) state.search.cursor = box.value;
});
onSubmit("description-form", submitDescription);
byId("description-form").addEventListener("input", drawForm);
byId("describing").addEventListener("close", placeToast);
// A phone's Back gesture closes a dialog by itself.
byId("aside").addEventListener("close", ({ target }) => !target.open && target.contains(byId("card")) && navigate(closeAside));
addEventListener("focus", () => catchUpWithAnswers().then(catchUpWithRuns).catch(toastError));

drawUndo();
await inTurn(async () => {
  setItems(await requests.queue());
  state.position = firstToShow();
  drawQueue();
  await drawCard();
  focusCard();
});
catchUpWithRuns().catch(toastError);
