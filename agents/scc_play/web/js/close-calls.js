// The drill's questions: positions where the second best move is nearly as good as the best.

import { levelled } from "./coach.js";
import { DATA, KEEP } from "./data.js";
import { moveValues, situationsAt } from "./odds.js";
import { followTurn } from "./turn.js";

// A call is close if the second best move is within both of these of the best.
const [CLOSE_GAP, CLOSE_RATIO] = [0.1, 0.75];

/**
 * Each is weighted by how often best play meets it in a round, times what the second best loses.
 * @param {number} players
 */
export function closeCalls(players) {
  const seats = [...Array(players).keys()];
  const faced = seats.flatMap((before) => situationsAt(before, players - 1 - before));
  return faced.flatMap(({ situation, prob }) => {
    const values = moveValues(situation).map((byHand) => byHand.map(levelled));
    const { visits } = followTurn(values.map((byHand) => byHand.map(bestPlay)));
    return values.flatMap((byHand, step) =>
      byHand.flatMap((chances, hand) => {
        const isBeaten = DATA.hands[hand].cargo < situation.point;
        const weight = prob * visits[step][hand] * closeGap(chances, isBeaten);
        return weight ? [{ position: { ...situation, hand, rollsLeft: step + 1 }, weight }] : [];
      }),
    );
  });
}

/**
 * The probability of each move for a perfect player, who keeps if that is as good as any.
 * @param {number[]} chances
 */
function bestPlay(chances) {
  const best = Math.max(...chances);
  const played = chances[KEEP] === best ? KEEP : chances.indexOf(best);
  return chances.map((_, move) => Number(move === played));
}

/**
 * What the second best move loses, or 0 if the call is not close. A sure win is no close call,
 * however near the figures are, and nor is keeping a beaten cargo.
 * @param {number[]} chances
 * @param {boolean} isBeaten
 */
function closeGap(chances, isBeaten) {
  const [first, second = first] = [...chances].sort((a, b) => b - a);
  const isObvious = first === 1 || (isBeaten && second <= chances[KEEP]);
  const isClose = first - second <= CLOSE_GAP && second >= CLOSE_RATIO * first;
  return isClose && !isObvious ? first - second : 0;
}
