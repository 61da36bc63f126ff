// Finding elements, also after they were drawn again.

export const byId = (id) => document.getElementById(id);
export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
export const isTextField = (element) => element.matches("textarea, input:not([type=checkbox])");
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// A selector for the element that will stand in this one's place.
export function selectorOf(element) {
  if (element.id) return `#${CSS.escape(element.id)}`;
  const names = ["data-explain", "data-adopt", "data-turn", "value"].filter((name) => element.hasAttribute(name));
  const own = names.map((name) => `[${name}="${CSS.escape(element.getAttribute(name))}"]`).join("");
  const holder = element.closest("[id]");
  return holder && own ? `${selectorOf(holder)} ${own}` : ":not(*)";
}
