// The tabs, the keys, the rules and the cards.

import { initAdvice } from "./advice.js";
import { all, byId, showOnly, ticked } from "./dom.js";
import { drillButtons, initDrill } from "./drill.js";
import { askCoach, initPlay, playButtons } from "./play.js";

const MOVE_KEYS = ["z", "x", "l"];
const rulesDialog = /** @type {HTMLDialogElement} */ (byId("rules"));

function showTab() {
  const links = all(document, "nav a");
  const current = links.find((link) => link.getAttribute("href") === location.hash) ?? links[0];
  for (const link of links) link.setAttribute("aria-current", link === current ? "page" : "false");
  showOnly(`${current.getAttribute("href")?.slice(1)}-tab`);
}

function showCards() {
  const size = ticked("card-players");
  for (const card of all(document, ".card")) {
    card.hidden = size > 0 && Number(card.dataset.players) !== size;
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const buttons = [playButtons, drillButtons].find(({ root }) => root.offsetParent);
  if (!buttons || rulesDialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (event.repeat) {
    // A held key is one press. Enter would otherwise go on clicking the button that has the focus.
    if (key === "enter") event.preventDefault();
  } else if (MOVE_KEYS.includes(key)) buttons.press(MOVE_KEYS.indexOf(key));
  else if (key === "c" && buttons === playButtons) askCoach();
}

for (const button of all(document, ".open-rules")) {
  button.addEventListener("click", () => {
    byId("end-night").hidden = !byId("table").offsetParent;
    rulesDialog.showModal();
  });
}
rulesDialog.addEventListener("submit", () => playButtons.guardAgain());
byId("card-size").addEventListener("change", showCards);
byId("print").addEventListener("click", () => print());
addEventListener("hashchange", showTab);
addEventListener("keydown", onKey);
showTab();
showCards();
initAdvice();
initDrill();
initPlay();
