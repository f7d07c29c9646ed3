// The Card tab: the rule card for the table's size, or all of them.

import { all, byId, onTap, tick, ticked } from "./dom.js";
import { shareSize, tableSize, USUAL_SIZE } from "./size.js";

function showCards() {
  const size = ticked("card-players"); // 0 for all
  for (const card of all(document, ".card")) {
    card.hidden = size > 0 && Number(card.dataset.players) !== size;
  }
  byId("cards").classList.toggle("all", !size);
}

export function initCards() {
  const followSize = () => {
    tick("card-players", tableSize() ?? USUAL_SIZE);
    showCards();
  };
  shareSize("card-players", followSize);
  onTap("card-players", showCards);
  byId("print").addEventListener("click", () => print());
  followSize();
}
