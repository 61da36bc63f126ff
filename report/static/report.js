// Starts the report. Other scripts use only `replaceReportParts`.
"use strict";

// `change` may replace any section, table or chart, and #chart-data. Searches and the focus in a search box are kept.
function replaceReportParts(change) {
  const searches = [...listings].map(([id, { input }]) => [id, input.value, input === document.activeElement]);
  for (const chart of Object.values(Chart.instances)) chart.destroy();
  change();
  Object.assign(chartData, JSON.parse(document.getElementById("chart-data").textContent));
  drawCharts();
  listings.clear();
  for (const table of document.querySelectorAll(".listing")) listings.set(table.id, new Listing(table));
  for (const [id, query, hadFocus] of searches) {
    if (query) listings.get(id)?.search(query);
    if (hadFocus) listings.get(id)?.input.focus({ preventScroll: true });
  }
}
