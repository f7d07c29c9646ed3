// The ship and the five dice. Lengths are in the units of the ship's drawing, 360 by 260.

import { DATA, DICE } from "./data.js";
import { all, make, wantsMotion } from "./dom.js";
import { looseDice } from "./night.js";

const BERTHS = [70, 122, 174, 240, 290]; // ship, captain, crew, and two of cargo
const [DECK, SEA] = [108, 220];
// The turns about x and y that bring each face of a cube to the front. scene.css has the opposite.
const FACING = [
  [0, 0],
  [0, -90],
  [-90, 0],
  [90, 0],
  [0, 90],
  [0, 180],
];

export class Scene {
  /** @param {HTMLElement} root As the template's `scene` macro makes it. */
  constructor(root) {
    this.root = root;
    this.cubes = Array.from({ length: DICE }, () =>
      make("div.cube", ...FACING.map((_, side) => make(`i.face.face-${side + 1}`))),
    );
    this.dice = this.cubes.map((cube) => make("div.die", cube));
    /** @type {Animation[]} */
    this.tumbles = [];
    all(root, ".stage")[0].append(...this.dice);
  }

  /**
   * Put each die where it belongs. Those that are captured sail to their berths.
   * @param {import("./night.js").Turn} turn
   */
  show(turn) {
    const { cargo } = DATA.hands[turn.hand];
    const berthed = cargo ? [...turn.aboard, ...looseDice(turn)] : turn.aboard;
    for (const tumble of this.tumbles.splice(0)) tumble.finish();
    for (const die of this.dice.keys()) this.place(die, turn.faces[die], berthed.indexOf(die));
    const isBust = !turn.rollsLeft && !cargo;
    this.root.dataset.aboard = String(turn.aboard.length);
    this.root.classList.toggle("sunk", isBust);
    this.write(".call", isBust ? "Bust" : cargo ? `Cargo ${cargo}` : "");
  }

  /**
   * Tumble the dice of the latest throw into the sea.
   * @param {import("./night.js").Turn} turn
   * @param {number} duration In milliseconds.
   */
  tumble(turn, duration) {
    this.root.classList.remove("sunk");
    this.write(".call", "");
    for (const die of turn.thrown) {
      this.place(die, turn.faces[die], -1);
      if (!wantsMotion()) continue;
      const [x, y] = FACING[turn.faces[die] - 1];
      const spin = () => (Math.random() < 0.5 ? -1 : 1) * (300 + 300 * Math.random());
      const from = `translateY(-70%) rotateX(${x + spin()}deg) rotateY(${y + spin()}deg)`;
      const tumble = this.cubes[die].animate(
        { transform: [from, `translateY(0) rotateX(${x}deg) rotateY(${y}deg)`] },
        { duration: duration * (0.7 + 0.2 * Math.random()), easing: "cubic-bezier(.2,.6,.4,1)" },
      );
      this.tumbles.push(tumble);
    }
  }

  /**
   * @param {number} rollsLeft
   * @param {number} point
   */
  showCounts(rollsLeft, point) {
    this.write(".rolls-left b", String(rollsLeft));
    this.write(".point b", point ? String(point) : "none");
  }

  /**
   * @param {number} die
   * @param {number | undefined} face None before the first throw.
   * @param {number} berth -1 for the sea.
   */
  place(die, face, berth) {
    const { style, dataset } = this.dice[die];
    const [x, y] = FACING[(face ?? 1) - 1];
    const isAfloat = berth < 0;
    this.cubes[die].style.transform = `rotateX(${x}deg) rotateY(${y}deg)`;
    style.setProperty("--x", String(isAfloat ? 52 + 64 * die : BERTHS[berth]));
    style.setProperty("--y", String(isAfloat ? SEA + (die % 2 ? 5 : -3) : DECK));
    style.setProperty("--tilt", `${isAfloat && face ? ((7 * die + 5 * face) % 21) - 10 : 0}deg`);
    const role = berth < DATA.crew.length ? "crew" : "cargo";
    dataset.role = isAfloat ? (face ? "loose" : "unthrown") : role;
  }

  /**
   * @param {string} selector
   * @param {string} text
   */
  write(selector, text) {
    for (const element of all(this.root, selector)) element.textContent = text;
  }
}

/**
 * A turn that has this hand, for a scene that no game is behind.
 * @param {number} hand
 * @returns {import("./night.js").Turn}
 */
export function turnWith(hand) {
  const { cargo, high } = DATA.hands[hand];
  const faces = [...DATA.crew, high, cargo - high];
  return { faces, aboard: [...DATA.crew.keys()], thrown: [...faces.keys()], hand, rollsLeft: 0 };
}
