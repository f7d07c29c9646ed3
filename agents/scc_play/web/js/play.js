// The Play tab: it goes from the setup to a game and its result, and has the game's menu.

import { Buttons, notePress } from "./buttons.js";
import { all, byId, dialogById, showOnly } from "./dom.js";
import { Game, playButtons } from "./game.js";
import { closeNight } from "./night.js";
import { showResult } from "./result.js";
import { faultOf, initSetup, showSetup, startButtons } from "./setup.js";
import { load, onChangeElsewhere, save } from "./storage.js";
import { unfinishedPot } from "./story.js";

export const resultButtons = new Buttons(byId("result-buttons"));
const endingButtons = new Buttons(byId("ending-buttons"));
const [menu, ending] = ["rules", "ending"].map(dialogById);

/** @type {Game | undefined} The night that is under way. */
let game;

/** @param {import("./night.js").Setup} setup */
function begin(setup) {
  game = new Game(setup, [], finish);
  showOnly("table");
  game.run();
  playButtons.focus();
}

/** @param {import("./night.js").Night} night */
function finish(night) {
  game = undefined;
  const note = unfinishedPot(night, "was");
  closeNight(night);
  showResult(night, note);
  const again = { label: "Play again", act: () => begin(night.setup) };
  resultButtons.offer([again, { label: "New table", act: newTable, isQuiet: true }], true);
}

function newTable() {
  save("night", null);
  showSetup();
  startButtons.focus();
}

/**
 * Show the night that is saved, or else the setup.
 * @param {boolean} isElsewhere Whether another of the browser's tabs is playing it.
 */
function showSaved(isElsewhere) {
  game?.pause();
  const saved = load("night", ({ setup, answers, isOver }) =>
    faultOf(setup) ? undefined : { found: new Game(setup, answers, finish), isOver },
  );
  game = saved?.found;
  if (!game) return showSetup();
  if (saved?.isOver) return game.end();
  showOnly("table");
  if (isElsewhere) return game.standBy();
  game.run();
  playButtons.focus();
}

function openMenu() {
  game?.pause();
  byId("end-night").hidden = !game;
  menu.showModal();
}

function askToEnd() {
  if (!game) return;
  game.catchUp();
  byId("ending-note").textContent = unfinishedPot(game.night, "will be") || "No pot is in play.";
  const end = () => {
    game?.end();
    ending.close();
  };
  endingButtons.offer([
    { label: "Play on", act: () => ending.close() },
    { label: "End it", act: end, isQuiet: true },
  ]);
  ending.showModal();
}

export function askCoach() {
  game?.coach();
}

export function initPlay() {
  initSetup(begin);
  byId("coach").addEventListener("click", askCoach);
  for (const button of all(document, ".open-rules")) button.addEventListener("click", openMenu);
  for (const button of all(menu, "button")) {
    button.addEventListener("click", () => {
      notePress();
      menu.close();
    });
  }
  byId("end-night").addEventListener("click", askToEnd);
  for (const dialog of [menu, ending]) {
    dialog.addEventListener("close", () => menu.open || ending.open || game?.run());
  }
  onChangeElsewhere("night", () => showSaved(true));
  showSaved(false);
}
