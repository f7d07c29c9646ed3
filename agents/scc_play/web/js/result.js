// The end of a night: who won what, and what each person's mistakes cost.

import { chanceBars, judge } from "./coach.js";
import { DATA } from "./data.js";
import { byId, make, showOnly } from "./dom.js";
import { avatar } from "./table.js";
import { count, describe, joined, whoCanPay } from "./words.js";

/**
 * @param {import("./night.js").Night} night
 * @param {string} note What became of a pot that was still in play.
 */
export function showResult(night, note) {
  const ranked = [...night.players].sort((a, b) => b.chips - a.chips);
  const winners = ranked.filter(({ chips }) => chips === ranked[0].chips);
  const rows = ranked.map((player) => {
    const gain = player.chips - DATA.rules.bankroll;
    return make(
      winners.includes(player) ? "tr.leads" : "tr",
      make("th", make("div.who", avatar(night, player), make("bdi.name", player.name))),
      make("td", String(player.potsWon)),
      make("td", String(player.chips)),
      make("td", gain > 0 ? `+${gain}` : String(gain).replace("-", "−")),
    );
  });
  const who = winners.length === ranked.length ? "Everyone" : joined(winners);
  byId("verdict").textContent = `${who} ${winners.length > 1 ? "shared" : "won"} the night`;
  byId("unfinished").textContent = note;
  byId("standings").replaceChildren(...rows);
  byId("reviews").replaceChildren(...night.players.filter((p) => !p.character).map(review));
  showOnly("result");
  byId("verdict").focus();
}

/** @param {import("./night.js").Player} player */
function review({ name, choices }) {
  const mistakes = choices.flatMap(mistakeIn);
  const tally = mistakes.length ? count(mistakes.length, "mistake") : "no mistakes";
  const summary = choices.length ? `${tally} in ${count(choices.length, "choice")}` : "no choices";
  return make("section", make("h4", make("bdi", name), `: ${summary}`), make("ol", ...mistakes));
}

/**
 * A panel that prices a choice, if it was a mistake.
 * @param {import("./night.js").Choice} choice
 */
function mistakeIn({ position, move, potNumber, pot, isPlayoff }) {
  const judgement = judge(position);
  const { loss, cost } = judgement.moves[move];
  if (!loss) return [];
  const when = make("b", `Pot ${potNumber}${isPlayoff ? ", playoff" : ""}. `);
  const where = `${describe(position)}, ${count(position.rollsLeft, "roll")} left. `;
  return make(
    "li.panel",
    make("p", when, where, whoCanPay(position)),
    chanceBars(judgement, move),
    make("p.cost", `Cost: ${cost} of the pot, or ${inChips(loss * pot)}.`),
  );
}

/** @param {number} chips */
function inChips(chips) {
  return chips < 0.005 ? "under 0.01 chips" : `about ${chips.toFixed(2)} chips`;
}
