// Every request of the review page. A failure is an Error whose message is for the user.

import { state } from "./state.js";

const STOPPED = "crawl-classify review has stopped. Start it again, and open the address that it prints.";

async function send(path, body) {
  const headers = { "X-Review-Token": state.token };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const response = await fetch(path, options).catch(() => {
    throw new Error(STOPPED);
  });
  if (response.ok) return response;
  const message = response.status < 500 ? await response.text() : "A bug in crawl-classify; the terminal has the details.";
  throw Object.assign(new Error(message), { isOutdated: response.status === 409 });
}

const json = async (path, body) => (await send(path, body)).json();

export const page = async () => (await send(`/?${new URLSearchParams({ token: state.token })}`)).text();
export const queue = async () => (await json("/queue")).items;
export const card = async ({ kind, item, limit }) =>
  (await json(`/card?${new URLSearchParams({ kind, item, ...(limit && { limit }) })}`)).html;
export const topics = async () => (await json("/topics")).topics;
export const label = (action) => json("/label", action);
export const undo = async (number) => (await json("/undo", { number })).message;
export const progress = () => json("/learning");
export const learn = () => json("/learning", {});
