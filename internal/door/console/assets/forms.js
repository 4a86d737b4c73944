// Sends forms without leaving the page, so that no refusal, lost request or ended sign-in costs what was typed.

import {ask, byId, clearTrouble, focusOutcome, pageOf, pause, showTrouble, takePart, workspace} from "./page.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

const unanswered = "No answer came, so this may or may not have been done. What you typed is still here.";

/** @param {FormData} fields */
const encoded = (fields) => new URLSearchParams([...fields].map(([name, value]) => [name, String(value)]));

/**
 * @param {HTMLFormElement} form
 * @param {FormData} fields
 */
function post(form, fields) {
  const body = form.enctype === "multipart/form-data" ? fields : encoded(fields);
  return ask(form.action, {method: "POST", body, headers: {"Errand-Form": "true"}});
}

let filtering = new AbortController();

/**
 * Shows the results of a filter form as it is being filled in.
 * @param {HTMLFormElement} form
 */
async function filter(form) {
  filtering.abort();
  filtering = new AbortController();
  const {signal} = filtering;
  await pause(150);
  const filled = [...encoded(new FormData(form))].filter(([, value]) => value);
  const address = `${location.pathname}?${new URLSearchParams(filled)}`;
  try {
    takePart(await pageOf(await ask(address, {signal})), "results");
    history.replaceState(null, "", address);
    clearTrouble("form");
  } catch (error) {
    if (!signal.aborted) showTrouble("form", error, "No answer came, so the list does not follow what you typed.");
  }
}

/**
 * Fills in the fresh copy of a refused form. The server never writes a secret or a file back.
 * @param {HTMLFormElement} sent
 * @param {HTMLElement | null} button
 */
function keepTyped(sent, button) {
  const action = CSS.escape(button?.getAttribute("value") ?? "");
  const copies = [...document.forms].filter((form) => form.querySelector(`button[value="${action}"]`));
  if (copies.length !== 1) return;
  /** @type {NodeListOf<Control>} */
  const controls = sent.querySelectorAll("input:not([type=hidden]), textarea, select");
  for (const control of controls) {
    const copy = /** @type {Control | RadioNodeList | null} */ (copies[0].elements.namedItem(control.name));
    if (!copy || control.matches("[type=checkbox], [type=radio]:not(:checked), [data-sends] *")) continue;
    if (control.type === "file" && copy instanceof Element) copy.replaceWith(control);
    else copy.value = control.value;
  }
}

/**
 * Lets a form be sent again after a while, since the reader may stop the page that follows from loading.
 * @param {HTMLFormElement} form
 */
const releaseLater = (form) => setTimeout(() => form.removeAttribute("aria-busy"), 3000);

/**
 * Sends a form, and goes where its answer leads or shows the page that it is.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  clearTrouble("form");
  try {
    const response = await post(form, new FormData(form, button));
    const next = response.headers.get("Errand-Location");
    if (next) {
      releaseLater(form);
      return location.assign(next);
    }
    const page = await pageOf(response);
    document.title = page.title;
    history.replaceState(null, "", response.url);
    takePart(page, "main");
    if (!response.ok) keepTyped(form, button);
    focusOutcome();
  } catch (error) {
    showTrouble("form", error, unanswered);
  }
  form.removeAttribute("aria-busy");
}

/** Switches go to the server one after another, so that a slow answer never paints over a later one. */
const switches = {queue: Promise.resolve(), unsent: 0, inDoubt: false};

/** Shows the switches as the server has them, for as long as a request that was cut could still arrive. */
export async function refreshDoubtfulSwitches() {
  if (!switches.inDoubt) return;
  switches.queue = switches.queue.then(refreshSwitches);
  await switches.queue;
}

async function refreshSwitches() {
  try {
    const page = await pageOf(await ask(location.href));
    if (switches.unsent === 0) takePart(page, "results");
  } catch (error) {
    switches.inDoubt = true;
    showTrouble("update", error, "No answer came, so the switches may not be as they are shown.");
  }
}

/**
 * Sends a switch's form, keeping the reader's place.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
function sendSwitch(form, button) {
  const fields = new FormData(form, button);
  clearTrouble("form");
  byId("problem")?.remove();
  switches.unsent++;
  switches.queue = switches.queue.then(async () => {
    try {
      const response = await post(form, fields);
      const problem = response.ok ? null : (await pageOf(response)).getElementById("problem");
      if (problem) byId("main")?.prepend(problem);
      problem?.focus();
    } catch (error) {
      switches.inDoubt = true;
      showTrouble("form", error, "No answer came to that switch. Once it is no longer faint, it shows what is saved.");
    }
    switches.unsent--;
    if (switches.unsent === 0) await refreshSwitches();
  });
}

/** @type {HTMLElement | null} The button whose question has just been answered with yes. */
let confirmed = null;

/**
 * Asks a button's question, and sends its form after a yes.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} button
 */
function confirmFirst(form, button) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
  const [question, yes] = /** @type {NodeListOf<HTMLElement>} */ (dialog.querySelectorAll("p, .danger"));
  question.textContent = button.dataset.confirm ?? "";
  yes.textContent = button.textContent;
  yes.onclick = () => {
    confirmed = button;
    form.requestSubmit(button);
    confirmed = null;
  };
  dialog.showModal();
}

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const button = event.submitter;
  const live = "live" in form.dataset;
  if (form.ariaBusy) return event.preventDefault();
  if (button?.dataset.confirm && button !== confirmed) {
    event.preventDefault();
    return confirmFirst(form, button);
  }
  if (form.method === "get" && live) {
    event.preventDefault();
    return filter(form);
  }
  if (form.method !== "post") return;
  form.ariaBusy = "true";
  // Outside, the browser sends most forms itself: they sign in, and password managers watch for that.
  if (!workspace && !button?.matches("[data-in-place]")) return releaseLater(form);
  event.preventDefault();
  return live ? sendSwitch(form, button) : send(form, button);
}

export function watchForms() {
  document.addEventListener("submit", onSubmit);

  document.addEventListener("input", ({target}) => {
    const {form} = /** @type {Control} */ (target);
    if (form?.method === "get" && "live" in form.dataset) filter(form);
  });

  document.addEventListener("change", ({target}) => {
    const control = /** @type {Control} */ (target);
    /** @type {HTMLElement | null | undefined} */
    const button = control.closest("[data-sends]")?.querySelector("button");
    if (button) control.form?.requestSubmit(button);
  });

  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    const form = event.target instanceof HTMLTextAreaElement ? event.target.form : null;
    // On a page whose form has several parts, the button of the part that is being typed in.
    const part = /** @type {HTMLElement} */ (event.target).closest("section, form");
    form?.requestSubmit(part?.querySelector("button"));
  });
}
