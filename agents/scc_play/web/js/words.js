// Numbers, names, moves and positions in a player's words.

import { DATA, KEEP, ROLL_LOW } from "./data.js";

export const YOU = "You";

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Such as "Ann, Bo and Cy".
 * @param {{name: string}[]} players
 */
export function joined(players) {
  const names = players.map(({ name }) => name);
  return [names.slice(0, -1).join(", "), ...names.slice(-1)].filter(Boolean).join(" and ");
}

/**
 * Chances as percentages, with the decimals that tell them from each other and from certainty.
 * @param {number[]} chances
 */
export function percents(chances) {
  const distinct = [...new Set([0, 1, ...chances])];
  const blurs = (/** @type {number} */ decimals) =>
    new Set(distinct.map((chance) => (100 * chance).toFixed(decimals))).size < distinct.length;
  const decimals = [1, 2, 3, 4].find((each) => !blurs(each)) ?? 5;
  return chances.map((chance) => `${(100 * chance).toFixed(chance % 1 ? decimals : 0)}%`);
}

/**
 * Such as "Keep 8" or "Roll the 2".
 * @param {number} move
 * @param {number} hand
 */
export function moveName(move, hand) {
  const { cargo, high, moves } = DATA.hands[hand];
  if (move === KEEP) return `Keep ${cargo}`;
  if (move === ROLL_LOW) return `Roll the ${cargo - high}`;
  return moves.includes(ROLL_LOW) ? "Roll both" : "Roll";
}

/**
 * All of a position but the rolls left.
 * @param {import("./data.js").Position} position
 */
export function describe({ hand, point, leaders, after }) {
  const { cargo, high, moves } = DATA.hands[hand];
  const dice = moves.includes(ROLL_LOW) ? ` (${high} and ${cargo - high})` : "";
  const shared = leaders > 1 ? ` that ${leaders} players share` : "";
  const against = point ? `against a point of ${point}${shared}` : "with no point yet";
  const toCome = after ? `${count(after, "player")} to come` : "throwing last";
  return `Cargo ${cargo}${dice} ${against}, ${toCome}`;
}
