// All that a reader can change in the report: each table's search, order and page.
// It is kept in the browser's history, so Back and a reload show the tables as they were left.
"use strict";

const reportState = {
  tables: history.state?.tables ?? {},
  onChange() {},

  of(id) {
    return { query: "", sortBy: null, descending: false, page: 0, ...this.tables[id] };
  },

  // With an address, the change is a new step in the history.
  change(id, changes, address) {
    this.tables = { ...this.tables, [id]: { ...this.of(id), ...changes } };
    const drawn = this.onChange();
    if (address) history.pushState({ tables: this.tables }, "", address);
    else this.save();
    return drawn;
  },

  save() {
    history.replaceState({ ...history.state, tables: this.tables }, "");
  },

  // A link within the page makes a step with no state, which takes the tables as they are.
  restore() {
    this.tables = history.state?.tables ?? this.tables;
    this.save();
    this.onChange();
  },
};
