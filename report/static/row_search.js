// Which rows of a table match what was typed, and which of them match best.
"use strict";

const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ" };
const OTHER_LETTERS = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
const QUOTES = /["“”„‟«»「」]/g;

// Text without case, accents, quotation marks and the forms of dashes and spaces.
function folded(text) {
  const plain = /[^\n -~]/.test(text)
    ? text
        .normalize("NFKD")
        .toLowerCase()
        .replace(/[\u0300-\u036f\u00ad]/g, "")
        .replace(OTHER_LETTERS, (letter) => PLAIN_LETTERS[letter])
        .replace(/[‘’‚ʼ]/g, "'")
        .replace(/[‐-―−]/g, "-")
    : text.toLowerCase();
  return plain.replace(QUOTES, "").replace(/  +/g, " ").trim();
}

// The query for rows whose `field` is exactly `value`.
function fieldQuery(field, value) {
  const plain = String(value).replace(QUOTES, "");
  return /^\S+$/.test(plain) ? `${field}=${plain}` : `${field}="${plain}"`;
}

// Every word must occur in the row, and words in quotation marks together. field=value asks for a whole cell.
// `fields` maps a name to a function from a row to the texts that count as its value. Rows come best first.
function matchingRows(rows, query, fields) {
  const tests = [];
  const words = [];
  for (const [, name, quoted, word] of query.replace(QUOTES, '"').matchAll(/(?:(\w+)=)?(?:"([^"]*)"?|(\S+))/g)) {
    const valuesOf = fields.get(name?.toLowerCase());
    const wanted = folded(name && !valuesOf ? `${name}=${quoted ?? word}` : (quoted ?? word));
    tests.push((row) => row.text.includes(wanted));
    if (valuesOf) tests.push((row) => valuesOf(row).some((value) => folded(value) === wanted));
    else words.push(wanted);
  }
  const found = rows.filter((row) => tests.every((test) => test(row)));
  return words.length ? bestFirst(found, words) : found;
}

// By the row's name: first those that are the query, then those that hold it as whole words, then in part.
function bestFirst(rows, words) {
  const phrase = words.join(" ");
  const whole = new RegExp(`(?<![\\p{L}\\p{N}])${phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\p{N}])`, "u");
  const ranks = [[], [], [], []];
  for (const row of rows) {
    const name = folded(row.name);
    const isExact = name === phrase || (phrase.includes("://") && row.text.split("\n").includes(phrase));
    ranks[isExact ? 0 : whole.test(name) ? 1 : words.every((word) => name.includes(word)) ? 2 : 3].push(row);
  }
  ranks[1].sort((one, other) => one.name.length - other.name.length);
  return ranks.flat();
}
