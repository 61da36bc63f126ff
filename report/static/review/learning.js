// Learning again, and showing the results of any newer run.

import { drawCard } from "./card.js";
import { loadTopics } from "./descriptions.js";
import { byId, selectorOf } from "./elements.js";
import { drawQueue } from "./queue.js";
import * as requests from "./requests.js";
import { firstToShow, setItems, showsSearch, state } from "./state.js";
import { inTurn } from "./steps.js";
import { toast, toastError } from "./toast.js";

const POLL_MS = 300;

function drawProgress({ running, share = 0, doing = "" }) {
  const box = byId("learning");
  box.hidden = !running;
  box.querySelector("progress").value = share;
  box.querySelector("span").textContent = doing;
  byId("learn").setAttribute("aria-disabled", running);
  if (running) byId("learnt").hidden = true;
}

// In place, since a reload would lose the keys that are typed meanwhile.
function replaceReport(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const sections = (page) => page.querySelectorAll("main > section:not(#review)");
  const [top, focused] = [scrollY, document.activeElement];
  const selector = selectorOf(focused);
  replaceReportParts(() => {
    for (const section of sections(document)) section.remove();
    byId("review").after(...sections(fresh));
    for (const part of ["nav", "#about-run", "#learnt", "#moved", "#chart-data"]) {
      document.querySelector(part).replaceWith(fresh.querySelector(part));
    }
  });
  state.results = fresh.getElementById("review").dataset.results;
  byId("learnt").hidden = false;
  if (!focused.isConnected) document.querySelector(selector)?.focus({ preventScroll: true });
  scrollTo({ top, behavior: "instant" });
}

// The question on screen stays, at the head of the new queue.
async function showNewResults() {
  const html = await requests.page();
  await inTurn(async () => {
    setItems(await requests.queue());
    replaceReport(html);
    const isFinished = state.position === state.items.length;
    state.items.unshift(...state.items.splice(state.position, 1));
    state.position = isFinished ? firstToShow() : 0;
    drawQueue();
    if (showsSearch() || (isFinished && !state.aside)) {
      await drawCard();
      state.replacedAt = performance.now();
    }
    await loadTopics();
  });
}

// `ask` is a request that answers with the server's progress.
async function follow(ask) {
  state.isLearning = true;
  drawProgress({ running: true });
  try {
    let progress = await ask();
    for (; progress.running; progress = await requests.progress()) {
      drawProgress(progress);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    if (progress.error) throw new Error(`Learning failed, and the results are as they were. ${progress.error}`);
    await showNewResults();
    if (byId("learnt").getBoundingClientRect().bottom < 0) toast(byId("learnt").firstElementChild.textContent);
  } catch (error) {
    toastError(error);
  }
  state.isLearning = false;
  drawProgress({ running: false });
}

// Answers that were given before are saved first.
export function learn() {
  if (state.isLearning) return;
  if (byId("learn").getBoundingClientRect().bottom < 0) toast("Learning again. You can go on labelling.");
  follow(() => state.steps.then(requests.learn));
}

// Takes up a run that another tab or a night has begun or finished.
export async function catchUpWithRuns() {
  const { running, results } = await requests.progress();
  if (!state.isLearning && (running || results !== state.results)) follow(running ? requests.progress : async () => ({}));
}

// Takes up the answers of another tab or an editor. It never changes the card.
export async function catchUpWithAnswers() {
  const { steps } = state;
  const items = await requests.queue();
  if (state.pendingSteps || steps !== state.steps) return; // Then `items` may be older than what this tab knows.
  const answerOf = new Map(items.map(({ kind, item, answer }) => [`${kind} ${item}`, answer]));
  const changed = state.items.filter(({ kind, item, answer }) => ![undefined, answer].includes(answerOf.get(`${kind} ${item}`)));
  for (const entry of changed) entry.answer = answerOf.get(`${entry.kind} ${entry.item}`);
  if (changed.length) drawQueue();
}
