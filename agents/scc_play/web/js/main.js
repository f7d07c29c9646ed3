// The tabs and the keys.

import { initAdvice } from "./advice.js";
import { initCards } from "./cards.js";
import { all, showOnly } from "./dom.js";
import { drillButtons, initDrill, refreshDrill } from "./drill.js";
import { playButtons } from "./game.js";
import { initPace } from "./pace.js";
import { askCoach, initPlay, resultButtons } from "./play.js";
import { startButtons } from "./setup.js";

function showTab() {
  const links = all(document, "nav a");
  const current = links.find((link) => link.getAttribute("href") === location.hash) ?? links[0];
  for (const link of links) link.setAttribute("aria-current", link === current ? "page" : "false");
  showOnly(`${current.getAttribute("href")?.slice(1)}-tab`);
  refreshDrill();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  // A held key is one press. Enter would otherwise go on clicking the button that has the focus.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  const rows = [startButtons, playButtons, resultButtons, drillButtons];
  const buttons = rows.find(({ root }) => root.offsetParent);
  const isBusy = document.querySelector("dialog[open], [name=person]:focus");
  if (!buttons || isBusy || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toUpperCase();
  if (key === "C" && buttons === playButtons) askCoach();
  else buttons.press(buttons.elements.findIndex(({ dataset }) => dataset.key === key));
}

addEventListener("hashchange", showTab);
addEventListener("keydown", onKey);
showTab();
initAdvice();
initCards();
initDrill();
initPace();
initPlay();
