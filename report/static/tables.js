// Search, sorting and paging. A table's rows stay packed until someone first needs them.
"use strict";

const DECIMALS = { number: 0, share: 2, figure: 3 };

class Listing {
  constructor(card) {
    this.card = card;
    this.body = card.querySelector("tbody");
    this.model = this.body.rows[0].cloneNode(true);
    this.input = card.querySelector("input");
    this.pageSize = Number(card.dataset.pageSize);
    this.page = 0;
    this.tests = [];
    const isLong = Number(card.dataset.total) > this.pageSize;
    this.input.hidden = Number(card.dataset.total) < 5;
    this.input.addEventListener("focus", () => this.rows());
    this.input.addEventListener("input", () => this.search(this.input.value));
    for (const button of card.querySelectorAll("[data-turn]")) {
      button.hidden = !isLong;
      button.addEventListener("click", () => this.show(this.page + Number(button.dataset.turn)));
    }
    for (const heading of card.querySelectorAll("th[data-column]")) {
      heading.addEventListener("click", () => this.sort(heading));
    }
  }

  rows() {
    this.unpacked ??= (async () => {
      const binary = atob(this.card.dataset.rows);
      const bytes = new Uint8Array(binary.length);
      for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
      const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
      const rows = JSON.parse(`[${await new Response(stream).text()}]`);
      return rows.map((cells, place) => ({ cells, place, text: cells.join("\n").toLowerCase() }));
    })();
    return this.unpacked;
  }

  // Every word must occur in the row, and words in quotation marks together. column=value asks for a whole cell.
  search(query) {
    if (this.input.value !== query) this.input.value = query;
    const terms = query.toLowerCase().matchAll(/(?:(\w+)=)?(?:"([^"]+)"?|(\S+))/g);
    this.tests = [...terms].map(([term, name, quoted, word]) => {
      const column = name && this.card.querySelector(`th[data-name="${name}"]`)?.dataset.column;
      if (column) return (row) => String(row.cells[column] ?? "").toLowerCase() === (quoted ?? word);
      return (row) => row.text.includes(name ? term : (quoted ?? word));
    });
    this.pageSize = Math.max(this.pageSize, 10);
    return this.show(0);
  }

  async sort(heading) {
    const column = Number(heading.dataset.column);
    const first = heading.className in DECIMALS || heading.className === "time" ? "descending" : "ascending";
    const opposite = { ascending: "descending", descending: "ascending" };
    const direction = opposite[heading.getAttribute("aria-sort")] ?? first;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction);
    const sign = direction === "ascending" ? 1 : -1;
    const texts = new Intl.Collator(undefined, { numeric: true }).compare;
    (await this.rows()).sort((one, other) => {
      const [a, b] = [one.cells[column], other.cells[column]];
      if (a === b) return one.place - other.place;
      if (a === null || b === null) return a === null ? 1 : -1;
      return sign * (typeof a === "number" ? a - b : texts(a, b));
    });
    await this.show(0);
  }

  async show(page) {
    const all = await this.rows();
    const found = all.filter((row) => this.tests.every((test) => test(row)));
    const lastPage = Math.max(0, Math.ceil(found.length / this.pageSize) - 1);
    this.page = Math.max(0, Math.min(page, lastPage));
    const start = this.page * this.pageSize;
    const shown = found.slice(start, start + this.pageSize);
    this.body.replaceChildren(...shown.map((row) => this.filled(row.cells)));
    const [from, to, total] = [start + 1, start + shown.length, found.length].map((n) => n.toLocaleString("en"));
    this.card.querySelector(".range").textContent = found.length ? `${from}–${to} of ${total}` : "No row matches";
    this.card.querySelector('[data-turn="-1"]').disabled = this.page === 0;
    this.card.querySelector('[data-turn="1"]').disabled = this.page === lastPage;
  }

  filled(cells) {
    const row = this.model.cloneNode(true);
    for (const element of row.querySelectorAll("[data-text]")) {
      const value = cells[element.dataset.text] ?? "";
      const kind = value === "" ? "" : element.closest("td").className;
      element.textContent = kind in DECIMALS ? value.toLocaleString("en", { minimumFractionDigits: DECIMALS[kind] }) : value;
      if ("value" in element.dataset) element.dataset.value = value;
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

const listings = new Map([...document.querySelectorAll(".listing")].map((card) => [card.id, new Listing(card)]));

// A cell that was cut short shows the rest on hovering.
document.addEventListener("mouseover", ({ target }) => {
  if (!target.matches?.("[data-text]")) return;
  const isCut = target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight + 1;
  if (isCut) target.title = target.textContent;
});
