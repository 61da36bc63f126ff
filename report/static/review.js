// The review queue. The server writes each card, with the key and the action of every answer on its button.
"use strict";

const byId = (id) => document.getElementById(id);
const card = byId("card");
const KINDS = {
  topic: "Topic", topic_label: "Doubtful label", spam: "Spam?", change: "Changed page", edit: "Wiki edit",
  cluster: "Cluster", proposal: "Proposed topic",
};
const ENTRIES_AROUND = 60;
const TOAST_MS = 3000;
const POLL_MS = 300;

let items = [];
let position = 0;
let aside = null; // What was opened from the report, over the queue.
const answered = []; // Since this page loaded, for undo to go back to.
let work = Promise.resolve();
let toastTimer;

async function call(path, body) {
  const headers = { "X-Review-Token": byId("review").dataset.token };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const response = await fetch(path, options).catch(() => {
    throw new Error("crawl-classify review has stopped. Start it again, and reload this page.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function toast(text, failed = false) {
  Object.assign(byId("toast"), { textContent: text, hidden: false, className: failed ? "failed" : "" });
  clearTimeout(toastTimer);
  if (!failed) toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}

// Steps run one after another, so that a key always answers the card that the key before it led to.
function inTurn(step) {
  work = work.then(step).catch((error) => toast(error.message, true));
}

function drawQueue() {
  const start = Math.max(0, position - ENTRIES_AROUND);
  const entries = items.slice(start, position + ENTRIES_AROUND).map((item, offset) => {
    const entry = byId("queue-entry").content.firstElementChild.cloneNode(true);
    const size = item.size ? ` of ${item.size.toLocaleString("en")} pages` : "";
    const answer = item.answer === "none" ? "off-topic" : item.answer;
    entry.querySelector("small").textContent = answer ? `✓ ${answer}` : `${KINDS[item.kind] ?? item.kind}${size}`;
    entry.querySelector("span").textContent = item.title;
    entry.classList.toggle("answered", Boolean(answer));
    if (start + offset === position) entry.setAttribute("aria-current", "true");
    entry.addEventListener("click", () => inTurn(() => goTo(start + offset)));
    return entry;
  });
  const list = byId("queue");
  list.replaceChildren(...entries);
  const current = list.querySelector("[aria-current]");
  if (current) list.scrollTop = current.offsetTop - list.clientHeight / 3;
  const done = items.filter((item) => item.answer).length;
  byId("tally").textContent = `${done} of ${items.length.toLocaleString("en")} answered`;
}

async function drawCard() {
  const item = aside ?? items[position];
  let typedAhead = null;
  try {
    if (item) {
      const { html } = await call(`/card?${new URLSearchParams({ kind: item.kind, item: item.item })}`);
      if (document.activeElement.id === "topic") typedAhead = document.activeElement.value;
      card.innerHTML = html;
      byId("reason").textContent = item.reason ?? "";
    } else {
      card.replaceChildren(byId("all-done").content.cloneNode(true));
    }
  } catch (error) {
    card.textContent = error.message; // The last card's buttons must not answer for this item.
  }
  card.classList.toggle("floating", Boolean(aside));
  card.dataset.item = item?.item ?? "";
  const field = typedAhead === null ? null : byId("topic");
  if (field) field.value = typedAhead;
  (field ?? card).focus({ preventScroll: true });
}

async function goTo(place) {
  aside = null;
  position = Math.max(0, Math.min(place, items.length));
  drawQueue();
  await drawCard();
}

function nextOpen(from) {
  const place = items.findIndex((item, at) => at >= from && !item.answer);
  return place < 0 ? items.length : place;
}

function offerUndo(last) {
  Object.assign(byId("undo"), { disabled: !last, title: last ?? "" });
}

async function loadQueue() {
  const queue = await call("/queue");
  items = queue.items;
  offerUndo(queue.undo);
}

async function answer(action) {
  const { said } = await call("/label", action);
  const shown = aside ?? items[position];
  const item = items.find((other) => other.item === shown.item && other.kind === shown.kind);
  // A group's label also answers the questions about its pages.
  const members = action.file === "topics" ? action.items : [];
  const settled = items.filter((other) => other === item || (other.kind === "topic" && members.includes(other.item)));
  answered.push({ item, earlier: settled.map((other) => [other, other.answer]) });
  for (const other of settled) other.answer = action.label;
  offerUndo(said);
  toast(`Saved. ${said}`);
  await goTo(nextOpen(position));
}

async function undo() {
  const { said, undo: earlierAction } = await call("/undo", {});
  const last = answered.pop();
  offerUndo(earlierAction);
  toast(`Undone. ${said}`);
  for (const [item, earlier] of last?.earlier ?? []) item.answer = earlier;
  if (!last) await loadQueue();
  await goTo(last?.item ? items.indexOf(last.item) : position);
}

async function followLearning(progress) {
  const box = byId("learning");
  byId("learn").disabled = true;
  try {
    for (; progress.running; progress = await call("/learning")) {
      box.hidden = false;
      box.querySelector("progress").value = progress.share;
      box.querySelector("span").textContent = progress.doing;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    if (progress.error) throw new Error(progress.error);
    await work;
    location.assign("/?learnt");
  } catch (error) {
    toast(error.message, true);
    box.hidden = true;
    byId("learn").disabled = false;
  }
}

async function learn() {
  if (!byId("learn").disabled) followLearning(await call("/learning", {}));
}

async function press(key) {
  const button = [...card.querySelectorAll("[data-key]")].find((other) => other.dataset.key === key);
  if (button) return answer(JSON.parse(button.dataset.action));
  if (key === "j" || key === "k") return goTo(position + (key === "j" ? 1 : -1));
  if (key === "Escape" && aside) return goTo(position);
  if (key === "u") return undo();
  if (key === "l") return learn();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.id === "topic") {
    if (key === "Escape") card.focus({ preventScroll: true });
    if (key !== "Enter" || !target.value.trim()) return;
    const label = target.value;
    card.focus({ preventScroll: true });
    return inTurn(() => byId("topic") && answer({ ...JSON.parse(byId("topic").dataset.action), label }));
  }
  if (target.matches("input") || (key === "Enter" && target.matches("a, button, summary"))) return;
  // A key must not label what is out of sight, nor race through the queue by being held down.
  const box = card.getBoundingClientRect();
  if (box.bottom < 120 || box.top > innerHeight || (event.repeat && key !== "j" && key !== "k")) return;
  if (key === "t" && byId("topic")) {
    event.preventDefault();
    byId("topic").focus();
  } else {
    inTurn(() => press(key.length === 1 ? key.toLowerCase() : key));
  }
});

document.addEventListener("click", (event) => {
  const target = event.target.closest("button, a");
  if (!target) return;
  const { action, explain, adopt } = target.dataset;
  const open = (kind, item) => inTurn(() => ((aside = { kind, item }), drawCard()));
  if (action) inTurn(() => target.isConnected && answer(JSON.parse(action)));
  if (adopt) open(adopt, target.value);
  if (explain && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    open("any", explain);
  }
  if (target.id === "undo") inTurn(undo);
  if (target.id === "learn") inTurn(learn);
  if (target.id === "close") inTurn(() => goTo(position));
});

inTurn(async () => {
  byId("learnt").hidden = location.search !== "?learnt";
  history.replaceState(null, "", `/${location.hash}`);
  await loadQueue();
  await goTo(nextOpen(0));
  const progress = await call("/learning");
  if (progress.running) followLearning(progress);
});
