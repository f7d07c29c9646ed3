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
 * Such as "a, b and c".
 * @param {string[]} words
 */
export function listed(words) {
  return [words.slice(0, -1).join(", "), ...words.slice(-1)].filter(Boolean).join(" and ");
}

/**
 * Such as "Ann and Bo", or "Ann, Bo, Cy and 4 others".
 * @param {{name: string}[]} players
 */
export function joined(players) {
  const names = players.map(({ name }) => name);
  return listed(names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} others`] : names);
}

/**
 * Chances as percentages, with as many decimals as it takes to tell them apart.
 * @param {number[]} chances
 */
export function percents(chances) {
  const figures = (/** @type {number} */ decimals) => chances.map((c) => percent(c, decimals));
  const differ = (/** @type {number} */ decimals) =>
    new Set(figures(decimals)).size === new Set(chances).size;
  return figures([1, 2, 3, 4].find(differ) ?? 5);
}

/**
 * Only a certainty is shown as 0% or 100%.
 * @param {number} chance
 * @param {number} decimals
 */
function percent(chance, decimals) {
  if (Number.isInteger(chance)) return `${100 * chance}%`;
  const [figure, step] = [(100 * chance).toFixed(decimals), 10 ** -decimals];
  if (Number(figure) === 0) return `<${step.toFixed(decimals)}%`;
  return Number(figure) === 100 ? `>${(100 - step).toFixed(decimals)}%` : `${figure}%`;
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

/**
 * A sentence on who cannot pay if the pot rides, or nothing if all can.
 * @param {import("./data.js").Position} position
 */
export function whoCanPay({ antes = [], before }) {
  const payers = antes.filter(Boolean).length;
  if (DATA.rules.ties !== "ride" || payers === antes.length) return "";
  if (!payers) return "Nobody can ante again.";
  if (!antes[before]) return "You cannot ante again.";
  if (payers === 1) return "Only you can ante again.";
  return `${count(antes.length - payers, "player")} cannot ante again.`;
}
