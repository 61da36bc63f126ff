// All that the review page knows. The other files change it, and draw from it. Text being typed stays in its field.

const { token, results } = document.getElementById("review").dataset;
const answersKey = `answers ${token}`;

export const QUESTIONS = {
  topic: "Topic", topic_label: "Doubtful label", spam: "Spam?", change: "Changed page", edit: "Wiki edit",
  cluster: "Cluster", proposal: "Proposed topic", seed: "New seed?",
};

export const state = {
  token,
  results, // Which run's results the report shows.
  isLearning: false,
  toastTimer: null,

  // The card shows the first of these three that is set.
  aside: null, // { kind, item, opener }: opened from a link, over the page. `opener` is the link's selector.
  search: null, // { kind, item, limit, cursor, scrollTop, lastName, ticked }. `ticked` maps a page to the label it showed.
  position: 0, // In `items`; their length once nothing is left.

  items: [], // The queue.
  offer: null, // { naming, suggestion }: the card's actions for a typed name and for Enter.
  topics: [], // With their descriptions.
  prefilled: "", // The description that was put in the form, and not typed.
  answers: JSON.parse(sessionStorage.getItem(answersKey) ?? "[]"), // This tab's own, to undo; also after a reload.

  // What keeps an answer from a card that nobody has seen.
  steps: Promise.resolve(),
  pendingSteps: 0,
  replacedAt: -Infinity, // When the card last changed without the user asking for this one.
  strayKeyAt: -Infinity,
  lastClick: null,
  isNameHeldBack: false, // Its Enter came too soon, and the user may think that it was saved.
};

export const shown = () => state.aside ?? state.search ?? state.items[state.position];
export const showsSearch = () => Boolean(state.search && !state.aside);
export const isQuestion = (item) => item.kind in QUESTIONS;
export const placeOf = (wanted) => state.items.findIndex((item) => item.kind === wanted?.kind && item.item === wanted.item);

export function nextOpen(from) {
  const place = state.items.findIndex((item, at) => at >= from && isQuestion(item) && !item.answer);
  return place < 0 ? state.items.length : place;
}

export function firstToShow() {
  const notice = state.items.findIndex((item) => !isQuestion(item));
  return nextOpen(0) === state.items.length && notice >= 0 ? notice : nextOpen(0);
}

// The current item stays in the queue, even if the results no longer ask about it.
export function setItems(items) {
  const current = state.items[state.position];
  state.items = items;
  if (current && placeOf(current) < 0) items.unshift(current);
  state.position = current ? placeOf(current) : items.length;
}

export function setAnswers(answers) {
  state.answers = answers;
  sessionStorage.setItem(answersKey, JSON.stringify(answers));
}
