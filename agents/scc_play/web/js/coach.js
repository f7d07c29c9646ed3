// The coach: each move's exact chance of winning the pot, looked up and drawn as bars.

import { DATA, KEEP, lookUp } from "./data.js";
import { make } from "./dom.js";
import { moveName, percents } from "./words.js";

/**
 * The moves, best first. Of two that are level, keeping comes first, as it does for the solver.
 * @param {import("./data.js").Position} position
 */
export function advise(position) {
  const chances = lookUp(DATA.values, position);
  const figures = percents(chances);
  return DATA.hands[position.hand].moves
    .map((move) => ({
      move,
      name: moveName(move, position.hand),
      chance: chances[move],
      figure: figures[move],
      loss: Math.max(...chances) - chances[move],
    }))
    .sort((a, b) => a.loss - b.loss || Number(b.move === KEEP) - Number(a.move === KEEP));
}

/**
 * What a move gives up against the best, as a share of the pot.
 * @param {import("./data.js").Position} position
 * @param {number} move
 */
export function lossOf(position, move) {
  const chances = lookUp(DATA.values, position);
  return Math.max(...chances) - chances[move];
}

/**
 * @param {import("./data.js").Position} position
 * @param {number} [played] A move to mark as the player's.
 */
export function chanceBars(position, played) {
  const rows = advise(position).map(({ move, name, chance, figure, loss }) => {
    const label = make("span", name, move === played ? make("small", " yours") : "");
    const row = make(loss ? "li" : "li.best", label, " ", make("b", figure));
    row.style.setProperty("--chance", String(chance));
    return row;
  });
  return make("ul.bars", ...rows);
}
