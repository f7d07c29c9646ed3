// The one judgement of a position. The coach, the review, Advice and Drill all say what it says.

import { DATA, KEEP } from "./data.js";
import { make } from "./dom.js";
import { moveValues } from "./odds.js";
import { moveName, percents } from "./words.js";

/**
 * @typedef {object} JudgedMove
 * @property {number} move
 * @property {string} name
 * @property {number} chance Its share of the pot.
 * @property {string} figure The chance as it is shown.
 * @property {number} loss What it gives up against the best move. Any loss is a mistake.
 * @property {string} cost The loss as it is shown.
 *
 * @typedef {object} Judgement
 * @property {JudgedMove[]} moves By move.
 * @property {JudgedMove[]} ranked Best first. Of two that are level, keeping comes first.
 * @property {string} verdict It names every move that loses nothing, and no other.
 */

// A figure counts the pot in at most so many steps. A move that loses less than one is level.
const STEPS = 1e7;

/**
 * Round the values of a position's moves, so that only those level with the best equal it.
 * @param {number[]} values
 */
export function levelled(values) {
  const best = Math.max(...values);
  return values.map((each) => Math.round(STEPS * (best - each < 1 / STEPS ? best : each)) / STEPS);
}

/**
 * @param {import("./data.js").Position} position
 * @returns {Judgement}
 */
export function judge(position) {
  const { hand, rollsLeft } = position;
  const chances = levelled(moveValues(position)[rollsLeft - 1][hand]);
  const figures = percents(chances);
  const moves = DATA.hands[hand].moves.map((move) => {
    const [name, chance, figure] = [moveName(move, hand), chances[move], figures[move]];
    const loss = Math.max(...chances) - chance;
    return { move, name, chance, figure, loss, cost: percents([loss])[0] };
  });
  const ranked = [...moves].sort(
    (a, b) => a.loss - b.loss || Number(b.move === KEEP) - Number(a.move === KEEP),
  );
  const [first, ...level] = ranked.filter(({ loss }) => !loss).map(({ name }) => name);
  const named = [first, ...level.map((name) => name.toLowerCase())].join(" or ");
  return { moves, ranked, verdict: moves.some(({ loss }) => loss) ? named : "No difference" };
}

/** @param {Judgement} judgement */
export function chancesInWords({ ranked }) {
  return ranked.map(({ name, figure }) => `${name} wins ${figure}.`).join(" ");
}

/**
 * @param {Judgement} judgement
 * @param {number} [played] A move to mark as the player's.
 */
export function chanceBars({ ranked }, played) {
  const rows = ranked.map(({ move, name, chance, figure, loss }) => {
    const label = make("span", name, move === played ? make("small", " yours") : "");
    const row = make(loss ? "li" : "li.best", label, " ", make("b", figure));
    row.style.setProperty("--chance", String(chance));
    return row;
  });
  return make("ul.bars", ...rows);
}
