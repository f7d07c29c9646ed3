// One turn with fair dice: what each move is worth, and where a way of playing leads.

import { DATA, DICE, KEEP, ROLL } from "./data.js";

/** By move and hand, each hand that can follow and its probability. */
const TRANSITIONS = DATA.ways.map((byHand) =>
  byHand.map((ways) =>
    ways.flatMap((number, hand) => (number ? [{ hand, prob: number / 6 ** DICE }] : [])),
  ),
);
const FIRST_THROW = TRANSITIONS[ROLL][0];

/**
 * Work backwards through a turn that is played as well as it can be.
 * @param {number[]} worth What it is worth to end on each score.
 * @returns {{values: import("./data.js").ByMove, start: number}} `start` is before any throw.
 */
export function solveTurn(worth) {
  let best = DATA.hands.map(({ cargo }) => worth[cargo]);
  const mean = (/** @type {typeof FIRST_THROW} */ outcomes) =>
    outcomes.reduce((sum, { hand, prob }) => sum + prob * best[hand], 0);
  const values = [];
  for (let rollsLeft = 1; rollsLeft < DATA.rules.throws; rollsLeft++) {
    const byHand = DATA.hands.map(({ cargo, moves }, hand) =>
      moves.map((move) => (move === KEEP ? worth[cargo] : mean(TRANSITIONS[move][hand]))),
    );
    values.push(byHand);
    best = byHand.map((byMove) => Math.max(...byMove));
  }
  return { values, start: mean(FIRST_THROW) };
}

/**
 * Work forwards through a turn, for the probability of each hand on the way and of each score.
 * @param {import("./data.js").ByMove} plan The probability of each move.
 * @returns {{visits: number[][], scores: number[]}} `visits` is by rolls left less one, and hand.
 */
export function followTurn(plan) {
  const scores = Array(Math.max(...DATA.scores) + 1).fill(0);
  const visits = [];
  let lying = DATA.hands.map(() => 0);
  for (const { hand, prob } of FIRST_THROW) lying[hand] = prob;
  for (const byHand of [...plan].reverse()) {
    visits.unshift(lying);
    const next = lying.map(() => 0);
    for (const [from, { cargo, moves }] of DATA.hands.entries()) {
      for (const move of moves) {
        const flow = lying[from] * byHand[from][move];
        if (move === KEEP) scores[cargo] += flow;
        for (const { hand, prob } of TRANSITIONS[move][from]) next[hand] += flow * prob;
      }
    }
    lying = next;
  }
  for (const [hand, { cargo }] of DATA.hands.entries()) scores[cargo] += lying[hand];
  return { visits, scores };
}
