// What the other scripts share: asking the server for pages, and telling the reader when that fails.

/** It is set on the pages that need a sign-in. */
export const workspace = document.body.dataset.workspace;

/** @param {string} id */
export const byId = (id) => document.getElementById(id);

/**
 * @param {number} ms
 * @returns {Promise<void>}
 */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Puts times in the reader's own zone, and lets a note fade once it could have been read.
 * @param {Document} page
 */
export function polish(page) {
  for (const time of page.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const year = at.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.textContent = at.toLocaleString([], {year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit"});
    time.title = at.toLocaleString([], {dateStyle: "full", timeStyle: "long"});
  }
  const note = page.querySelector(".toast");
  if (note) setTimeout(() => note.remove(), 4000 + 60 * (note.textContent ?? "").length);
  return page;
}

/** Moves the focus to what the last form led to. */
export function focusOutcome() {
  /** @type {HTMLElement | null} */
  const result = document.querySelector(".trial #result");
  (byId("problem") ?? byId("once") ?? result)?.focus();
}

/** The sign-in has ended, so the server did nothing. */
class SignedOut extends Error {}

/** The server answered with a page that holds only an error. */
class Refused extends Error {}

/**
 * Asks for something in this tab's workspace.
 * @param {string} address
 * @param {RequestInit} [options] Without headers, it is a request that the reader did not make.
 */
export async function ask(address, options) {
  const url = new URL(address, location.href);
  if (workspace) url.searchParams.set("workspace", workspace);
  const response = await fetch(url, {headers: {"Errand-Background": "true"}, ...options});
  if (response.headers.has("Errand-Signed-Out")) throw new SignedOut();
  return response;
}

/** @param {Response} response */
export async function pageOf(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const refusal = page.getElementById("refusal");
  if (refusal) throw new Refused(refusal.textContent ?? "");
  if (!page.getElementById("main")) throw new Error("The answer is no page of the console.");
  return polish(page);
}

/**
 * Puts a part of another page in place of this page's part of the same id, and keeps the focus in it.
 * @param {Document} page
 * @param {string} id
 */
export function takePart(page, id) {
  const [shown, fresh] = [byId(id), page.getElementById(id)];
  if (!shown || !fresh || shown.isEqualNode(fresh)) return;
  const focused = shown.contains(document.activeElement) ? document.activeElement?.id : "";
  shown.replaceWith(fresh);
  if (focused) byId(focused)?.focus({preventScroll: true});
}

/** @typedef {"form" | "update"} Source A form's trouble stays until the next form, and an update's until one works. */

/**
 * Says why a request failed, and leaves the page as it is.
 * @param {Source} source
 * @param {unknown} error
 * @param {string} unanswered What to say if the server gave no answer.
 */
export function showTrouble(source, error, unanswered) {
  const trouble = /** @type {HTMLElement} */ (byId("trouble"));
  const signedOut = error instanceof SignedOut;
  if (!trouble.hidden && trouble.dataset.source === "form" && source === "update" && !signedOut) return;
  const [words, signIn] = /** @type {NodeListOf<HTMLElement>} */ (trouble.querySelectorAll("span, a"));
  let text = error instanceof Refused ? error.message : unanswered;
  if (signedOut) text = "Your sign-in has ended, so this page can neither update nor send anything.";
  if (words.textContent !== text) words.textContent = text;
  signIn.hidden = !signedOut;
  trouble.dataset.source = signedOut ? "update" : source;
  trouble.hidden = false;
}

/** @param {Source} source */
export function clearTrouble(source) {
  const trouble = /** @type {HTMLElement} */ (byId("trouble"));
  if (source === "form" || trouble.dataset.source === source) trouble.hidden = true;
}
