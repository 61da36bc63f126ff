// Starts the report, and connects its tables and charts to its state. Other scripts use only `replaceReportParts`.
"use strict";

const listings = new Map();

function startReport() {
  const cards = [...document.querySelectorAll(".listing")];
  const tables = cards.map((card) => (listings.get(card.id)?.card === card ? listings.get(card.id) : new Listing(card)));
  listings.clear();
  for (const table of tables) listings.set(table.card.id, table);
  drawCharts((cluster) => showRows("pages-table", "cluster", cluster));
  reportState.onChange();
}

// Goes to a table, and leaves in it the rows whose `field` is `value`, or all rows.
function showRows(id, field, value) {
  const { card } = listings.get(id);
  reportState.change(id, { query: field ? fieldQuery(field, value) : "", page: 0 }, `#${id}`);
  card.scrollIntoView();
  card.focus({ preventScroll: true });
}

// `change` may replace any section, table or chart, and #chart-data. The state and the focus in a search box are kept.
function replaceReportParts(change) {
  const typingIn = [...listings.values()].find(({ input }) => input === document.activeElement)?.card.id;
  change();
  startReport();
  listings.get(typingIn)?.input.focus({ preventScroll: true });
}

reportState.onChange = () => Promise.all([...listings.values()].map((table) => table.draw()));
addEventListener("popstate", () => reportState.restore());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", startReport);

// On the window, so that the review page can take a click first.
addEventListener("click", (event) => {
  const link = event.target.closest?.('a[href^="#"]');
  const id = link?.hash.slice(1);
  if (!listings.has(id) || event.defaultPrevented || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  showRows(id, link.dataset.field, link.dataset.value);
});

reportState.save();
startReport();
