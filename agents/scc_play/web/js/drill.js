// The Drill tab: close calls, each as likely as its share of what such calls cost in real play.

import { Buttons } from "./buttons.js";
import { closeCalls } from "./close-calls.js";
import { chancesInWords, judge } from "./coach.js";
import { draw } from "./data.js";
import { announce, byId, make, tick } from "./dom.js";
import { Scene, turnWith } from "./scene.js";
import { shareSize, tableSize, USUAL_SIZE } from "./size.js";
import { load, onChangeElsewhere, save } from "./storage.js";
import { count, describe } from "./words.js";

const NO_ANSWERS = { answered: 0, right: 0, loss: 0 };
const drillScene = new Scene(byId("drill-scene"));
export const drillButtons = new Buttons(byId("drill-buttons"));

/** The questions for the size that was last drilled, and the place of the one on show. */
const deck = { players: 0, calls: closeCalls(0), shown: -1 };

/** The record is read each time, since another of the browser's tabs may have added to it. */
function drillRecord() {
  const saved = load("drill", ({ answered, right, loss }) => {
    const areCounts = [answered, right].every(Number.isSafeInteger) && Number.isFinite(loss);
    const fits = [right, loss].every((part) => part >= 0 && part <= answered);
    return areCounts && fits ? { answered, right, loss } : undefined;
  });
  return saved ?? NO_ANSWERS;
}

function showRecord() {
  const { answered, right, loss } = drillRecord();
  byId("drill-right").textContent = `${right} of ${answered}`;
  byId("drill-loss").textContent = answered ? `${((100 * loss) / answered).toFixed(2)}%` : "–";
}

function pose() {
  deck.shown = draw(deck.calls.map(({ weight }, place) => (place === deck.shown ? 0 : weight)));
  const { position } = deck.calls[deck.shown];
  const { hand, rollsLeft, point } = position;
  drillScene.show(turnWith(hand));
  drillScene.showCounts(rollsLeft, point);
  byId("drill-question").textContent = `${describe(position)}, ${count(rollsLeft, "roll")} left.`;
  byId("drill-answer").textContent = `What is your move at a table of ${deck.players}?`;
  byId("drill-answer").className = "";
  const judgement = judge(position);
  drillButtons.offer(
    judgement.moves.map(({ move, name }) => ({ label: name, act: () => mark(judgement, move) })),
  );
}

/**
 * @param {import("./coach.js").Judgement} judgement
 * @param {number} move
 */
function mark(judgement, move) {
  const { loss: lost, cost } = judgement.moves[move];
  const { answered, right, loss } = drillRecord();
  save("drill", { answered: answered + 1, right: right + Number(!lost), loss: loss + lost });
  showRecord();
  const ruling = lost ? `That costs ${cost} of the pot.` : "Right!";
  byId("drill-answer").replaceChildren(make("b", ruling), " ", chancesInWords(judgement));
  byId("drill-answer").className = lost ? "wrong" : "right";
  announce(byId("drill-answer").textContent);
  const act = () => {
    pose();
    announce(byId("drill-question").textContent);
  };
  drillButtons.offer([{ label: "Next", act }]);
}

/** Pose a question if the size has changed. Finding them takes a moment, so it waits to be seen. */
export function refreshDrill() {
  const players = tableSize() ?? USUAL_SIZE;
  tick("drill-players", players);
  if (byId("drill-tab").hidden || players === deck.players) return;
  Object.assign(deck, { players, calls: closeCalls(players), shown: -1 });
  pose();
}

export function initDrill() {
  shareSize("drill-players", refreshDrill);
  onChangeElsewhere("drill", showRecord);
  byId("drill-reset").addEventListener("click", () => {
    if (!confirm("Forget your drill record?")) return;
    save("drill", NO_ANSWERS);
    showRecord();
  });
  showRecord();
}
