// The review queue. The server writes each card, with the key and the action of every answer on its button.
"use strict";

const byId = (id) => document.getElementById(id);
const card = byId("card");
const field = byId("topic");
const token = byId("review").dataset.token;
const KINDS = {
  topic: "Topic", topic_label: "Doubtful label", spam: "Spam?", change: "Changed page", edit: "Wiki edit",
  cluster: "Cluster", proposal: "Proposed topic", seed: "New seed?",
};
const ENTRIES_AROUND = 60;
const TOAST_MS = 3000;
const POLL_MS = 300;
const GLANCE_MS = 400; // Nobody has read a card sooner after it took another's place.
const DOUBLE_CLICK_MS = 1000;
const DOUBLE_CLICK_PIXELS = 8;
const TYPING_PAUSE_MS = 500;

let items = [];
let position = 0;
let aside = null; // What was opened from the report, over the queue.
let suggestion = null; // The action and text of the card's Enter button while no name is typed.
let work = Promise.resolve();
let pendingSteps = 0;
let replacedAt = -Infinity; // When the card last changed without the user asking for this one.
let strayKeyAt = -Infinity;
let isNameHeldBack = false; // Its Enter came too soon, and the user may think that it was saved.
let lastClick = null;
let toastTimer;

// This tab's own answers. They are kept after a reload, but not a restart of the server.
const undoKey = `undo ${token}`;
const undoStack = JSON.parse(sessionStorage.getItem(undoKey) ?? "[]");

const isQuestion = (item) => item.kind in KINDS;
const placeOf = (wanted) => items.findIndex((item) => item.kind === wanted?.kind && item.item === wanted.item);
const typedName = () => field.value.trim();
const namingAction = () => JSON.parse(byId("card-top").dataset.naming ?? "null");

async function request(path, body) {
  const headers = { "X-Review-Token": token };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const response = await fetch(path, options).catch(() => {
    throw new Error("crawl-classify review has stopped. Start it again, and open the address that it prints.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

const call = async (path, body) => (await request(path, body)).json();

function toast(text, failed = false) {
  Object.assign(byId("toast"), { textContent: text, hidden: false, className: failed ? "failed" : "" });
  clearTimeout(toastTimer);
  if (!failed) toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}

// Steps that may change the card run one after another. No answer is taken while one is pending.
function inTurn(step) {
  pendingSteps++;
  work = work.then(step).catch((error) => toast(error.message, true)).finally(() => pendingSteps--);
}

// Drawing

function drawQueue() {
  const start = Math.max(0, position - ENTRIES_AROUND);
  const entries = items.slice(start, position + ENTRIES_AROUND).map((item, offset) => {
    const entry = byId("queue-entry").content.firstElementChild.cloneNode(true);
    const size = item.size ? ` of ${item.size.toLocaleString("en")} pages` : "";
    const answer = item.answer === "none" ? "off-topic" : item.answer;
    entry.querySelector("small").textContent = answer ? `✓ ${answer}` : `${KINDS[item.kind] ?? "Notice"}${size}`;
    entry.querySelector("span").textContent = item.title;
    entry.classList.toggle("answered", Boolean(answer));
    if (start + offset === position) entry.setAttribute("aria-current", "true");
    entry.addEventListener("click", () => navigate(() => goTo(placeOf(item))));
    return entry;
  });
  const list = byId("queue");
  list.replaceChildren(...entries);
  const current = list.querySelector("[aria-current]");
  if (current) list.scrollTop = current.offsetTop - list.clientHeight / 3;
  const done = items.filter((item) => item.answer).length;
  byId("tally").textContent = `${done} of ${items.filter(isQuestion).length.toLocaleString("en")} answered`;
}

async function cardParts(item) {
  if (!item) return byId("all-done").content.cloneNode(true);
  const holder = document.createElement("template");
  try {
    holder.innerHTML = (await call(`/card?${new URLSearchParams({ kind: item.kind, item: item.item })}`)).html;
    holder.content.getElementById("reason").textContent = item.reason ?? "";
  } catch (error) {
    holder.innerHTML = '<p id="card-top"></p><div id="card-evidence"></div>'; // The last card's buttons must go.
    holder.content.firstChild.textContent = error.message;
  }
  return holder.content;
}

async function drawCard() {
  const item = aside ?? items[position];
  const parts = await cardParts(item);
  for (const id of ["card-top", "card-evidence"]) byId(id).replaceWith(parts.getElementById(id));
  card.classList.toggle("floating", Boolean(aside));
  card.dataset.item = item?.item ?? "";
  const button = byId("suggestion");
  suggestion = button?.dataset.action ? { action: button.dataset.action, text: button.lastElementChild.textContent } : null;
  drawName();
  if (!document.activeElement.matches("input")) card.focus({ preventScroll: true });
}

// A typed name takes the place of the suggested one on the Enter button.
function drawName() {
  const naming = namingAction();
  byId("naming").hidden = !naming && !field.value && document.activeElement !== field;
  if (!naming) return;
  const offer = typedName() ? { action: JSON.stringify({ ...naming, label: typedName() }), text: typedName() } : suggestion;
  const button = byId("suggestion");
  button.hidden = !offer;
  button.dataset.action = offer?.action ?? "";
  button.lastElementChild.textContent = offer?.text ?? "";
}

function setName(text) {
  field.value = text;
  isNameHeldBack = false;
  if (text) startTyping();
  else if (document.activeElement === field) card.focus({ preventScroll: true });
  drawName();
}

function startTyping() {
  byId("naming").hidden = false;
  field.focus({ preventScroll: true });
}

function saveUndoStack() {
  sessionStorage.setItem(undoKey, JSON.stringify(undoStack));
  Object.assign(byId("undo"), { disabled: !undoStack.length, title: undoStack.at(-1)?.message ?? "" });
}

// Moving through the queue

// A name that was typed belongs to the card that is being left.
function navigate(step) {
  setName("");
  inTurn(step);
}

async function goTo(place) {
  const opener = aside?.opener;
  aside = null;
  position = Math.max(0, Math.min(place, items.length));
  drawQueue();
  await drawCard();
  // Back in its table, a second Enter opens the same card again, and does not answer the queue's.
  if (document.activeElement === card) opener?.focus({ preventScroll: true });
}

function nextOpen(from) {
  const place = items.findIndex((item, at) => at >= from && isQuestion(item) && !item.answer);
  return place < 0 ? items.length : place;
}

function firstToShow() {
  const notice = items.findIndex((item) => !isQuestion(item));
  return nextOpen(0) === items.length && notice >= 0 ? notice : nextOpen(0);
}

// Fetches the queue again. The current item stays in it, even if the results no longer ask about it.
async function loadQueue() {
  const current = items[position];
  items = (await call("/queue")).items;
  if (current && placeOf(current) < 0) items.unshift(current);
  position = current ? placeOf(current) : items.length;
}

// Answering

// Takes the action from the button at once, so that it can only be about the card that is on screen.
function choose(button, waitMs = GLANCE_MS) {
  if (pendingSteps || performance.now() - replacedAt < waitMs) {
    isNameHeldBack = Boolean(field.value);
    if (isNameHeldBack) field.select();
    return toast("Not saved: the card had only just changed. Look at it, and answer again.");
  }
  if (button.hidden) return;
  const action = JSON.parse(button.dataset.action);
  const typed = button.id === "suggestion" ? field.value : "";
  navigate(() => answer(action, typed));
}

async function answer(action, typed) {
  let saved;
  try {
    saved = await call("/label", action);
  } catch (error) {
    if (error.status === 409) await drawCard();
    replacedAt = performance.now();
    if (typed && document.activeElement !== field) {
      setName(typed);
      field.select();
    }
    throw error;
  }
  const shown = aside ?? items[position];
  // A group's label also answers the questions about its pages.
  const members = action.file === "topics" ? action.items : [];
  const answered = items.filter((item) => item.kind === "topic" && members.includes(item.item) && !item.answer);
  for (const item of [...answered, shown, items[placeOf(shown)] ?? shown]) item.answer = action.label;
  undoStack.push({ ...saved, kind: shown.kind, item: shown.item });
  saveUndoStack();
  toast(`Saved. ${saved.message}`);
  await goTo(aside ? position : nextOpen(position + 1));
  replacedAt = performance.now();
}

async function undo() {
  const last = undoStack.at(-1);
  if (!last) return toast("This tab has nothing to undo.");
  const { message } = await call("/undo", { number: last.number }).catch((error) => {
    if (error.status !== 409) throw error;
    return { message: null }; // A copy of this tab has undone it, or it is too old.
  });
  undoStack.pop();
  saveUndoStack();
  toast(message ? `Undone. ${message}` : "That answer can no longer be undone.");
  if (placeOf(last) >= 0) {
    position = placeOf(last);
    items[position].answer = null;
  }
  await loadQueue();
  await goTo(position);
}

// Learning again

// Replaces the report in place. A reload would lose the keys that are typed meanwhile.
function replaceReport(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const sections = (page) => page.querySelectorAll("main > section:not(#review)");
  const top = scrollY;
  replaceReportParts(() => {
    for (const section of sections(document)) section.remove();
    byId("review").after(...sections(fresh));
    for (const part of ["nav", "#learnt", "#moved", "#chart-data"]) {
      document.querySelector(part).replaceWith(fresh.querySelector(part));
    }
  });
  byId("learnt").hidden = false;
  scrollTo({ top, behavior: "instant" });
}

// The card on screen stays, at the head of the new queue.
async function showLearnt(html) {
  await loadQueue();
  replaceReport(html);
  if (position < items.length) {
    items.unshift(...items.splice(position, 1));
    position = 0;
  } else {
    position = firstToShow();
    if (!aside) await drawCard();
    replacedAt = performance.now();
  }
  drawQueue();
}

async function followLearning(progress) {
  const box = byId("learning");
  byId("learn").disabled = true;
  try {
    for (; progress.running; progress = await call("/learning")) {
      box.hidden = false;
      byId("learnt").hidden = true;
      box.querySelector("progress").value = progress.share;
      box.querySelector("span").textContent = progress.doing;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    if (progress.error) throw new Error(progress.error);
    const html = await (await request(`/${location.search}`)).text();
    inTurn(() => showLearnt(html));
    await work;
  } catch (error) {
    toast(error.message, true);
  }
  box.hidden = true;
  byId("learn").disabled = false;
}

async function learn() {
  if (!byId("learn").disabled) followLearning(await call("/learning", {}));
}

// Keys and clicks

const COMMANDS = new Map([
  ["j", () => navigate(() => goTo(position + 1))],
  ["k", () => navigate(() => goTo(position - 1))],
  ["u", () => navigate(undo)],
  ["l", () => inTurn(learn)],
  ["t", startTyping], // On any card, so that the letters after it are never taken for answers.
]);

function onKeyWhileTyping(event) {
  const startsAnother = isNameHeldBack && event.key === "t";
  isNameHeldBack = false;
  if (startsAnother) return event.preventDefault();
  if (event.key === "Escape") return setName("");
  if (event.key.length === 1 || event.key === "Backspace") return startTyping();
  if (event.key !== "Enter" || event.repeat || !typedName()) return;
  if (namingAction() || pendingSteps) choose(byId("suggestion"));
  else toast("This card takes no topic. Esc clears the name.");
}

function onCommandKey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "Escape" && aside) return navigate(() => goTo(position));
  if (key !== "Enter" && !/^[\p{L}\p{N}]$/u.test(key)) return;
  // A key must not label what is out of sight, nor run through the queue by being held down.
  const box = card.getBoundingClientRect();
  if (box.bottom < 120 || box.top > innerHeight || (event.repeat && key !== "j" && key !== "k")) return;
  // A letter that means nothing here starts a word, and the rest of that word is no command either.
  const button = [...card.querySelectorAll("[data-key]")].find((other) => other.dataset.key === key);
  if (event.timeStamp - strayKeyAt < TYPING_PAUSE_MS || !(button || COMMANDS.has(key) || key === "Enter")) {
    strayKeyAt = event.timeStamp;
    return toast("That key does nothing here. To type a topic, press t first.");
  }
  event.preventDefault();
  if (button) choose(button);
  else COMMANDS.get(key)?.();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if ((target !== field && target.matches("input")) || (key === "Enter" && target.matches("a[href], button, summary"))) return;
  if (target === field || field.value) onKeyWhileTyping(event);
  else onCommandKey(event);
});

field.addEventListener("input", drawName);

document.addEventListener("click", (event) => {
  const target = event.target.closest("button, a");
  // The second click of a slow double click lands on whatever the first one brought there.
  const distance = lastClick ? Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY) : Infinity;
  const isRepeated = event.detail > 0 && distance < DOUBLE_CLICK_PIXELS;
  lastClick = event;
  if (!target) return;
  const { action, explain, adopt } = target.dataset;
  const open = (kind, item) =>
    navigate(async () => {
      aside = { kind, item, opener: target };
      await drawCard();
      replacedAt = performance.now();
    });
  if (action) choose(target, isRepeated ? DOUBLE_CLICK_MS : event.detail ? 0 : GLANCE_MS);
  if (adopt) open(adopt, target.value);
  if (explain && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    open("any", explain);
  }
  if (target.id === "undo") navigate(undo);
  if (target.id === "learn") inTurn(learn);
  if (target.id === "close") navigate(() => goTo(position));
});

inTurn(async () => {
  saveUndoStack();
  await loadQueue();
  await goTo(firstToShow());
  const progress = await call("/learning");
  if (progress.running) followLearning(progress);
});
