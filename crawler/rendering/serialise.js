// The page as HTML, with shadow trees in place. It runs in an isolated world, where the page can redefine nothing.
// Scripts and frames are those of the source, since the ones that scripts add differ with every advertisement.
(source, destination, maxLength) => {
  const copy = new DOMParser().parseFromString(source, "text/html");
  const keyOf = (script) => script.getAttribute("src") ?? script.textContent;
  const isCode = (node) => node.localName === "script" && node.type !== "application/ld+json";
  const scripts = new Map([...copy.querySelectorAll("script")].filter(isCode).map((script) => [keyOf(script), script]));
  const frames = new Set([...copy.querySelectorAll("iframe")].map((frame) => frame.getAttribute("src")));
  const isLeftOut = (node) =>
    node.localName === "noscript" ||
    (isCode(node) && !scripts.delete(keyOf(node))) ||
    (node.localName === "iframe" && !frames.has(node.getAttribute("src")));
  const childrenOf = (node) => {
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  };

  const root = copy.importNode(document.documentElement);
  const pending = [[document.documentElement, root]];
  while (pending.length) {
    const [node, parent] = pending.pop();
    for (const child of childrenOf(node)) {
      if (child instanceof Comment || isLeftOut(child)) continue;
      pending.push([child, parent.appendChild(copy.importNode(child))]);
    }
  }
  const head = root.querySelector("head") ?? root;
  for (const removed of scripts.values()) head.append(removed);
  if (destination) {
    head.append(Object.assign(copy.createElement("meta"), { httpEquiv: "refresh", content: `0; url=${destination}` }));
  }
  root.setAttribute("data-rendered", "");
  const html = `<!doctype html>${root.outerHTML}`;
  return html.length <= maxLength ? html.toWellFormed() : null;
}
