// Every page works without scripts. They add local times, copying, confirmation, and parts that update in place.

import {watchForms} from "./forms.js";
import {focusOutcome, pause, polish} from "./page.js";
import {keepUpdating} from "./updates.js";

/** @param {HTMLElement} button */
async function copy(button) {
  const text = /** @type {Element} */ (button.previousElementSibling);
  // Without HTTPS there is no clipboard, and the text is left selected.
  getSelection()?.selectAllChildren(text);
  await navigator.clipboard.writeText(text.textContent ?? "");
  getSelection()?.removeAllRanges();
  button.textContent = "Copied";
  await pause(1500);
  button.textContent = "Copy";
}

document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("[data-copy]")) copy(target).catch(() => {});
  if (!target.closest(".switcher")) document.querySelector(".switcher")?.removeAttribute("open");
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".switcher[open]");
  if (event.key === "Escape" && menu) {
    menu.removeAttribute("open");
    menu.querySelector("summary")?.focus();
  }
});

watchForms();
polish(document);
focusOutcome();
// Loading the answer to a form again then asks for the page, and does not send the form twice.
history.replaceState(null, "", location.href);
keepUpdating();
