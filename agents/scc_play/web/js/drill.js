// The Drill tab: close calls, each as likely as its share of what such calls cost in real play.

import { Buttons, GLANCE } from "./buttons.js";
import { advise, lossOf } from "./coach.js";
import { DATA, draw } from "./data.js";
import { announce, byId, make, ticked } from "./dom.js";
import { Scene, turnWith } from "./scene.js";
import { load, save } from "./storage.js";
import { count, describe, moveName, percents } from "./words.js";

const NO_ANSWERS = { answered: 0, right: 0, loss: 0 };
const drillScene = new Scene(byId("drill-scene"));
export const drillButtons = new Buttons(byId("drill-buttons"));

let record = load("drill", ({ answered, right, loss }) => {
  const areCounts = [answered, right].every(Number.isSafeInteger) && Number.isFinite(loss);
  const fits = [right, loss].every((part) => part >= 0 && part <= answered);
  return areCounts && fits ? { answered, right, loss } : undefined;
});
/** @type {number[] | undefined} */
let lastCall;

function showRecord() {
  const { answered, right, loss } = record ?? NO_ANSWERS;
  byId("drill-right").textContent = `${right} of ${answered}`;
  byId("drill-loss").textContent = answered ? `${((100 * loss) / answered).toFixed(2)}%` : "–";
}

/** @param {number} guard */
function pose(guard) {
  const calls = DATA.closeCalls[ticked("drill-players")].filter((call) => call !== lastCall);
  lastCall = calls[draw(calls.map(([, , , weight]) => weight))];
  const [situation, rollsLeft, hand] = lastCall;
  const [point, leaders, before, after] = DATA.situations[situation].split(",").map(Number);
  const position = { hand, rollsLeft, point, leaders, before, after };
  drillScene.show(turnWith(hand));
  drillScene.showCounts(rollsLeft, point);
  byId("drill-question").textContent = `${describe(position)}, ${count(rollsLeft, "roll")} left.`;
  byId("drill-answer").textContent = "What is your move?";
  byId("drill-answer").className = "";
  const actions = DATA.hands[hand].moves.map((move) => ({
    label: moveName(move, hand),
    act: () => mark(position, move),
  }));
  drillButtons.offer(actions, guard);
}

/**
 * @param {import("./data.js").Position} position
 * @param {number} move
 */
function mark(position, move) {
  const lost = lossOf(position, move);
  const { answered, right, loss } = record ?? NO_ANSWERS;
  record = { answered: answered + 1, right: right + Number(!lost), loss: loss + lost };
  save("drill", record);
  showRecord();
  const chances = advise(position).map(({ name, figure }) => `${name} wins ${figure}.`);
  const ruling = lost ? `That costs ${percents([lost])} of the pot.` : "Right!";
  byId("drill-answer").replaceChildren(make("b", ruling), " ", chances.join(" "));
  byId("drill-answer").className = lost ? "wrong" : "right";
  announce(byId("drill-answer").textContent ?? "");
  const act = () => {
    pose(GLANCE);
    announce(byId("drill-question").textContent ?? "");
  };
  drillButtons.offer([{ label: "Next", act }], GLANCE);
}

export function initDrill() {
  byId("drill-size").addEventListener("change", () => pose(0));
  byId("drill-reset").addEventListener("click", () => {
    if (!confirm("Forget your drill record?")) return;
    record = NO_ANSWERS;
    save("drill", record);
    showRecord();
  });
  showRecord();
  pose(0);
}
