// Keeps the count of requests, the inbox and any unfinished call up to date, and says so when it cannot.

import {refreshDoubtfulSwitches} from "./forms.js";
import {ask, byId, clearTrouble, pageOf, pause, showTrouble, takePart, workspace} from "./page.js";

/** @typedef {{ids: string[], mine: number, more: boolean, status: string}} Waiting */

/**
 * @param {Document} page
 * @returns {HTMLElement | null} What shows a call that has not ended.
 */
const unfinishedCall = (page) => page.querySelector("[data-follow]");

const isSending = () => document.querySelector("form[aria-busy]") !== null;

/**
 * Adds new requests at the end and greys out decided ones, so that nothing moves under a finger.
 * @param {HTMLElement} inbox
 */
async function updateInbox(inbox) {
  const page = await pageOf(await ask(location.href));
  for (const request of /** @type {NodeListOf<HTMLElement>} */ (inbox.querySelectorAll(".request"))) {
    request.inert = !page.getElementById(request.id);
  }
  for (const request of page.querySelectorAll("#inbox > .request")) {
    if (byId(request.id)) continue;
    inbox.querySelector(".empty")?.remove();
    inbox.append(request);
  }
  takePart(page, "others");
}

/**
 * On a tool's page only the result changes, so that what was typed stays.
 * @param {HTMLElement} call
 */
async function showOutcome(call) {
  const result = call.closest(".trial #result");
  if (!result) return location.reload();
  const record = await pageOf(await ask(`/history/${call.dataset.follow}`));
  const link = result.querySelector(".aside");
  if (!result.isConnected) return;
  if (link) record.querySelector("#result .row")?.append(link);
  takePart(record, "result");
}

let lastSeen = "";

async function updateInside() {
  const call = unfinishedCall(document);
  const response = await ask(`/approvals/waiting?call=${call?.dataset.follow ?? ""}`);
  if (!response.ok) await pageOf(response); // which throws with the reason
  /** @type {Waiting} */
  const waiting = await response.json();
  const count = /** @type {HTMLElement} */ (byId("waiting"));
  count.hidden = waiting.mine === 0;
  count.textContent = `${waiting.mine}${waiting.more ? "+" : ""}`;
  await refreshDoubtfulSwitches();
  if (isSending()) return;

  const inbox = byId("inbox");
  // The list holds only the newest, so if there are more, an older one may have changed unseen.
  const seen = [waiting.mine, ...waiting.ids].join();
  if (inbox && (waiting.more || lastSeen !== seen)) await updateInbox(inbox);
  lastSeen = seen;
  if (call?.isConnected && call.dataset.status !== waiting.status) await showOutcome(call);
}

/** A link's page has no sign-in, and can ask only for itself. */
async function updateOutside() {
  const now = unfinishedCall(await pageOf(await ask(location.href)));
  if (!isSending() && now?.dataset.status !== unfinishedCall(document)?.dataset.status) location.reload();
}

/** Waits until the next update is due: soon while something on the page may change. */
async function nextTurn() {
  const busy = "#inbox, [data-follow], form[data-live][aria-busy], #trouble:not([hidden])";
  for (let waits = 0; waits < 5; waits++) {
    await pause(2000);
    if (workspace && document.querySelector(busy)) return;
  }
}

export async function keepUpdating() {
  if (!workspace) await nextTurn();
  while (workspace || unfinishedCall(document)) {
    try {
      if (!document.hidden) {
        await (workspace ? updateInside() : updateOutside());
        clearTrouble("update");
      }
    } catch (error) {
      // Leaving the page also ends a request, and that is no trouble.
      await pause(500);
      showTrouble("update", error, "Errand does not answer, so this page may be out of date. It keeps trying.");
    }
    await nextTurn();
  }
}
