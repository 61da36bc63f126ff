// Draws a table as `reportState` has it. Its rows stay packed until someone first needs them.
"use strict";

const DECIMALS = { number: 0, share: 2, figure: 3 };
const LEAST_FOUND_ROWS = 10;

class Listing {
  constructor(card) {
    this.card = card;
    this.body = card.querySelector("tbody");
    this.model = this.body.rows[0].cloneNode(true);
    this.input = card.querySelector("input");
    this.names = JSON.parse(card.dataset.names);
    this.words = JSON.parse(card.dataset.words);
    this.drawn = reportState.of(null);
    const [total, pageSize] = [card.dataset.total, card.dataset.pageSize].map(Number);
    this.input.hidden = total < 5;
    card.querySelector(".pager").hidden = total <= pageSize;
    this.input.addEventListener("focus", () => this.rows());
    this.input.addEventListener("input", () => this.search(this.input.value));
    for (const button of card.querySelectorAll("[data-turn]")) {
      button.addEventListener("click", () => this.turn(Number(button.dataset.turn)));
    }
    for (const heading of card.querySelectorAll("th[data-column]")) {
      heading.addEventListener("click", () => this.sort(heading));
    }
  }

  // What the reader does

  search(query) {
    return reportState.change(this.card.id, { query, page: 0 });
  }

  sort(heading) {
    const [sortBy, was] = [this.names[heading.dataset.column], reportState.of(this.card.id)];
    const startsHigh = heading.className in DECIMALS || heading.className === "time";
    return reportState.change(this.card.id, { sortBy, descending: was.sortBy === sortBy ? !was.descending : startsHigh, page: 0 });
  }

  async turn(step) {
    const found = await this.found(reportState.of(this.card.id));
    const { page, lastPage } = this.pageOf(found, reportState.of(this.card.id));
    // Shorter rows must not pull the end of the document, and the buttons with it, down the screen.
    this.frame.style.minHeight = `${this.frame.offsetHeight}px`;
    return reportState.change(this.card.id, { page: Math.max(0, Math.min(page + step, lastPage)) });
  }

  // Rows

  rows() {
    this.unpacked ??= (async () => {
      const binary = atob(this.card.dataset.rows);
      const bytes = new Uint8Array(binary.length);
      for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
      const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
      const rows = JSON.parse(`[${await new Response(stream).text()}]`);
      const [nameAt, coded] = [this.card.querySelector("th").dataset.column, Object.keys(this.words)];
      return rows.map((cells) => {
        const text = folded([...cells, ...coded.map((at) => this.shown(cells, at))].join("\n"));
        return { cells, text, name: String(this.shown(cells, nameAt)) };
      });
    })();
    return this.unpacked;
  }

  // A code, such as off_topic, is shown in words.
  shown(cells, at) {
    const words = this.words[at];
    return words && Object.hasOwn(words, cells[at]) ? words[cells[at]] : (cells[at] ?? "");
  }

  // A column is known by its name in the SQL and by its heading.
  fields() {
    const cell = (at) => ({ cells }) => [String(cells[at] ?? ""), String(this.shown(cells, at))];
    const fields = new Map(this.names.map((name, at) => [name, cell(at)]));
    for (const heading of this.card.querySelectorAll("th[data-column]")) {
      fields.set(heading.textContent.toLowerCase().replace(/\W+/g, "_"), cell(heading.dataset.column));
    }
    if (fields.has("url") && !fields.has("host")) {
      fields.set("host", (row) => [fields.get("url")(row)[0].split("/")[2]?.replace(/:\d+$/, "") ?? ""]);
    }
    return fields;
  }

  async found({ query, sortBy, descending }) {
    const rows = await this.rows();
    const key = JSON.stringify([query, sortBy, descending]);
    if (this.latest?.key === key) return this.latest.found;
    const [found, at] = [matchingRows(rows, query, this.fields()), this.names.indexOf(sortBy)];
    const texts = new Intl.Collator(undefined, { numeric: true }).compare;
    if (at >= 0) {
      found.sort((one, other) => {
        const [a, b] = [this.shown(one.cells, at), this.shown(other.cells, at)];
        if (a === "" || b === "") return (a === "") - (b === "");
        return (descending ? -1 : 1) * (typeof a === "number" ? a - b : texts(a, b));
      });
    }
    this.latest = { key, found };
    return found;
  }

  pageOf(found, { query, page }) {
    const size = Math.max(Number(this.card.dataset.pageSize), query ? LEAST_FOUND_ROWS : 0);
    const lastPage = Math.max(0, Math.ceil(found.length / size) - 1);
    return { size, lastPage, page: Math.min(page, lastPage) };
  }

  // Drawing

  get frame() {
    return this.card.querySelector(".scroll");
  }

  async draw() {
    const state = reportState.of(this.card.id);
    if (JSON.stringify(state) === JSON.stringify(this.drawn)) return;
    if (state.query !== this.drawn.query) this.frame.style.minHeight = "";
    this.drawn = state;
    if (this.input.value !== state.query) this.input.value = state.query;
    if (state.query) this.input.hidden = false;
    const found = await this.found(state);
    if (this.drawn !== state) return;
    const { size, page, lastPage } = this.pageOf(found, state);
    const shown = found.slice(page * size, (page + 1) * size);
    this.body.replaceChildren(...shown.map((row) => this.filled(row.cells)));
    const [from, to, total] = [page * size + 1, page * size + shown.length, found.length].map((n) => n.toLocaleString("en"));
    this.card.querySelector(".range").textContent = found.length ? `${from}–${to} of ${total}` : "No row matches";
    // A button that is really disabled would lose the keyboard's focus.
    this.card.querySelector('[data-turn="-1"]').setAttribute("aria-disabled", page === 0);
    this.card.querySelector('[data-turn="1"]').setAttribute("aria-disabled", page === lastPage);
    for (const heading of this.card.querySelectorAll("th[data-column]")) {
      if (this.names[heading.dataset.column] !== state.sortBy) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", state.descending ? "descending" : "ascending");
    }
  }

  filled(cells) {
    const row = this.model.cloneNode(true);
    for (const element of row.querySelectorAll("[data-text]")) {
      const value = this.shown(cells, element.dataset.text);
      const kind = value === "" ? "" : element.closest("td").className;
      element.textContent = kind in DECIMALS ? value.toLocaleString("en", { minimumFractionDigits: DECIMALS[kind] }) : value;
      if ("value" in element.dataset) element.dataset.value = cells[element.dataset.text] ?? "";
      if ("explain" in element.dataset) element.dataset.explain = value;
      if (kind === "share") element.style.setProperty("--share", value);
    }
    for (const link of row.querySelectorAll("[data-link]")) {
      const url = (link.dataset.explain = cells[link.dataset.link] ?? "");
      if (/^https?:\/\//.test(url)) link.href = url;
      else link.removeAttribute("href");
    }
    for (const button of row.querySelectorAll("[data-adopt]")) button.value = cells[button.dataset.from];
    return row;
  }
}
