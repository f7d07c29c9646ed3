// The end of a night: who won what, and what each person's mistakes cost.

import { chanceBars, lossOf } from "./coach.js";
import { DATA } from "./data.js";
import { byId, make, showOnly } from "./dom.js";
import { avatar } from "./table.js";
import { count, describe, joined, percents } from "./words.js";

/** @param {import("./night.js").Night} night */
export function showResult(night) {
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
  byId("standings").replaceChildren(...rows);
  byId("reviews").replaceChildren(...night.players.filter((p) => !p.character).map(review));
  showOnly("result");
  byId("verdict").focus();
}

/** @param {import("./night.js").Player} player */
function review({ name, choices }) {
  const mistakes = choices
    .map((choice) => ({ ...choice, loss: lossOf(choice.position, choice.move) }))
    .filter(({ loss }) => loss > 0);
  const items = mistakes.map(({ position, move, potNumber, pot, loss }) =>
    make(
      "li.panel",
      make("p", make("b", `Pot ${potNumber}. `), describe(position), rollsNote(position.rollsLeft)),
      chanceBars(position, move),
      make("p.cost", `Cost: ${percents([loss])} of the pot, or ${inChips(loss * pot)}.`),
    ),
  );
  const tally = mistakes.length ? count(mistakes.length, "mistake") : "no mistakes";
  const summary = choices.length ? `${tally} in ${count(choices.length, "choice")}` : "no choices";
  return make("section", make("h4", make("bdi", name), `: ${summary}`), make("ol", ...items));
}

/** @param {number} rollsLeft */
function rollsNote(rollsLeft) {
  return `, ${count(rollsLeft, "roll")} left.`;
}

/** @param {number} chips */
function inChips(chips) {
  return chips < 0.005 ? "under 0.01 chips" : `about ${chips.toFixed(2)} chips`;
}
