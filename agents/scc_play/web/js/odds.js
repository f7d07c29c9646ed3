// Each move's exact share of the pot, against players who throw until they tie the point. What a
// tie is worth depends on everyone's chips, so no table could list it, and the round is solved
// here. The tests hold these values to Python's.

import { DATA, planOf } from "./data.js";
import { followTurn, solveTurn } from "./turn.js";

/**
 * @typedef {import("./data.js").Situation} Situation
 * @typedef {{point: number, holders: number, prob: number}} Standing
 * @typedef {(isIn: boolean, earlier: number, later: number) => number} TieValue The player's share
 *   after a tie, given whether they are in it and how many who throw before and after them are.
 */

const MOST_TIES = 20; // A longer run of ties is too unlikely to change a figure.

/**
 * The same function, which computes each result once.
 * @template {any[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
function memoized(compute) {
  const known = new Map();
  return (...given) => {
    const key = given.join(";");
    if (!known.has(key)) known.set(key, compute(...given));
    return known.get(key);
  };
}

const opponentScores = memoized(
  (/** @type {number} */ point) => followTurn(planOf("bar", { point, after: 0 })).scores,
);

/**
 * How a round that stands at a point can stand after so many opponents' turns. `holders` counts
 * only those opponents, and at a point of 0 it counts their busts.
 * @type {(point: number, turns: number) => Standing[]}
 */
const standingsAfter = memoized((from, turns) => {
  if (!turns) return [{ point: from, holders: 0, prob: 1 }];
  const reached = new Map();
  for (const last of standingsAfter(from, turns - 1)) {
    for (const score of DATA.scores) {
      const point = Math.max(last.point, score);
      const holders = (point === last.point ? last.holders : 0) + Number(score === point);
      const key = `${point},${holders}`;
      const prob = (reached.get(key)?.prob ?? 0) + last.prob * opponentScores(last.point)[score];
      reached.set(key, { point, holders, prob });
    }
  }
  return [...reached.values()];
});

/**
 * Each situation that a player in this place can face, with its probability.
 * @param {number} before
 * @param {number} after
 */
export function situationsAt(before, after) {
  return standingsAfter(0, before).map(({ point, holders, prob }) => ({
    situation: { point, leaders: point ? holders : 0, before, after },
    prob,
  }));
}

/**
 * @param {Situation} situation
 * @param {TieValue} tieValue
 */
function solveSituation({ point, leaders, before, after }, tieValue) {
  const worth = [];
  for (const score of DATA.scores) {
    worth[score] = 0;
    for (const end of standingsAfter(Math.max(point, score), after)) {
      const isIn = score === end.point;
      const earlier = point < end.point ? 0 : point ? leaders : before;
      const isTie = earlier + Number(isIn) + end.holders > 1;
      worth[score] += end.prob * (isTie ? tieValue(isIn, earlier, end.holders) : Number(isIn));
    }
  }
  return solveTurn(worth);
}

/**
 * The money rules of night.js, as a value.
 * @param {number} before
 * @param {number} after
 * @param {number[]} [antes]
 * @returns {TieValue}
 */
function tieValueAt(before, after, antes) {
  const { ties } = DATA.rules;
  if (ties === "playoff") {
    return (isIn, earlier, later) => (isIn ? DATA.seatValues[earlier + 1 + later][earlier] : 0);
  }
  if (ties === "split" || antes?.every((number) => !number)) {
    return (isIn, earlier, later) => (isIn ? 1 / (earlier + 1 + later) : 0);
  }
  const value = antes ? rideValue(before, antes) : DATA.seatValues[before + 1 + after][before];
  return () => value;
}

/**
 * The share of a pot that rides, for the player in this place, if anyone can pay.
 * @type {(place: number, antes: number[]) => number}
 */
const rideValue = memoized((place, antes) => {
  if (!antes[place]) return 0;
  const left = antes.filter(Boolean).map((number) => Math.min(number, MOST_TIES) - 1);
  if (left.length === 1) return 1;
  const before = antes.slice(0, place).filter(Boolean).length;
  const after = left.length - 1 - before;
  const tieValue = tieValueAt(before, after, left);
  return situationsAt(before, after).reduce(
    (sum, { situation, prob }) => sum + prob * solveSituation(situation, tieValue).start,
    0,
  );
});

/**
 * Each move's share of the pot, with best play after it.
 * @param {Situation} situation
 */
export function moveValues(situation) {
  const { before, after, antes } = situation;
  return solveSituation(situation, tieValueAt(before, after, antes)).values;
}
