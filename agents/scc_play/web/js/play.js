// The Play tab: it paces a night's steps, answers for the dice and the computers, and asks people.

import { Buttons, GLANCE } from "./buttons.js";
import { advise } from "./coach.js";
import { DATA, draw, lookUp } from "./data.js";
import { announce, byId, showOnly } from "./dom.js";
import {
  canPay,
  closeNight,
  isLastPot,
  newNight,
  playNight,
  positionOf,
  standing,
} from "./night.js";
import { showResult } from "./result.js";
import { Scene } from "./scene.js";
import { faultOf, initSetup, showSetup } from "./setup.js";
import { load, save } from "./storage.js";
import { addToLog, drawTable, flyChips, narrate, question } from "./table.js";
import { count, moveName, YOU } from "./words.js";

/**
 * @typedef {import("./night.js").Setup} Setup
 * @typedef {number[] | number | null} Answer Faces, a move, or nothing but "go on".
 */

// In milliseconds.
const PERSON = { tumble: 700, settle: 100, score: 900 };
const COMPUTER = { tumble: 320, settle: 200, score: 500 };
const ASKING = ["throw", "choose", "tied", "paid"];

const scene = new Scene(byId("scene"));
export const playButtons = new Buttons(byId("play-buttons"));
const resultButtons = new Buttons(byId("result-buttons"));

/** One night on the screen. Its setup and its answers are saved, and a reload replays them. */
class Game {
  /**
   * @param {Setup} setup
   * @param {Answer[]} answers Throws if they are not a night's.
   */
  constructor(setup, answers = []) {
    this.night = newNight(setup);
    this.steps = playNight(this.night);
    /** @type {Answer[]} */
    this.answers = [];
    this.timer = 0;
    this.isSkipping = false;
    this.step = this.steps.next().value;
    byId("log").replaceChildren();
    for (const answer of answers) {
      this.catchUp();
      this.next(answer);
    }
  }

  /** Pass all that follows from the answers so far. */
  catchUp() {
    while (this.step && !ASKING.includes(this.step)) this.next();
  }

  /** @param {Answer} answer */
  next(answer = null) {
    if (!this.step) throw new RangeError("the night is over");
    const line = narrate(this.night, this.step);
    if (line) addToLog(line);
    if (ASKING.includes(this.step)) this.answers.push(answer);
    this.step = this.steps.next(answer).value;
  }

  /**
   * Answer the step at hand, and play on.
   * @param {Answer} [answer]
   */
  proceed(answer) {
    this.next(answer);
    this.run();
  }

  /** Play on, until a step takes time or needs a person. */
  run() {
    clearTimeout(this.timer);
    const { night } = this;
    while (this.step && this.passes(this.step)) {
      if (this.step === "scored") announce(narrate(night, this.step));
      this.next(this.automaticAnswer());
    }
    if (!this.step) return this.end();
    save("night", { setup: night.setup, answers: this.answers });
    byId("coach").hidden = this.step !== "choose";
    byId("assumption").hidden = true;
    drawTable(night);
    scene.showCounts(night.turn.rollsLeft, standing(night).point);
    if (this.step === "thrown") return this.tumble();
    // Once a round is over, its best dice are back on show.
    scene.show(night.turns[night.order.indexOf(night.best[0])] ?? night.turn);
    if (this.step === "throw" || this.step === "choose") this.ask();
    else if (this.step === "tied" || this.step === "paid") this.pauseOnResult(this.step);
    else this.tell(this.step);
  }

  /**
   * Whether a step goes by without being shown.
   * @param {import("./night.js").Step} step
   */
  passes(step) {
    const { thrower, players } = this.night;
    const isPlaying = (/** @type {typeof thrower} */ player) =>
      !player.character && (canPay(player) || this.night.order.includes(player));
    if (step === "tied" || step === "paid") return this.isSkipping && !players.some(isPlaying);
    if (step === "throw" || step === "choose") return Boolean(thrower.character);
    return this.isSkipping || (step === "round" && !thrower.character);
  }

  /** @returns {Answer} The dice for anyone, and the move for a computer. */
  automaticAnswer() {
    const { thrower, turn, setup } = this.night;
    const { character } = thrower;
    if (this.step === "choose" && character) {
      return draw(lookUp(DATA.styles[character.style], positionOf(this.night)));
    }
    const probs = character && setup.lucky ? character.faceProbs : DATA.fairProbs;
    return this.step === "throw" ? turn.thrown.map(() => 1 + draw(probs)) : null;
  }

  get pace() {
    return this.night.thrower.character ? COMPUTER : PERSON;
  }

  tumble() {
    const { thrower, turn } = this.night;
    if (thrower.character) this.offerSkip();
    else playButtons.lock();
    byId("status").textContent = thrower.name === YOU ? "" : `${thrower.name} is throwing…`;
    const isFirst = turn.rollsLeft === DATA.rules.throws - 1;
    if (isFirst) scene.show({ ...turn, aboard: [], hand: 0 });
    scene.tumble(turn, this.pace.tumble);
    this.timer = setTimeout(() => {
      scene.show(turn);
      if (!thrower.character) announce(narrate(this.night, "thrown"));
      this.timer = setTimeout(() => this.proceed(), this.pace.settle);
    }, this.pace.tumble);
  }

  /** @param {import("./night.js").Step} step */
  tell(step) {
    this.say(narrate(this.night, step));
    this.offerSkip();
    this.timer = setTimeout(() => this.proceed(), this.pace.score);
  }

  offerSkip() {
    const act = () => {
      this.isSkipping = true;
      this.proceed();
    };
    // A double tap on Keep is no wish to skip.
    const isOffered = playButtons.actions[0]?.label === "Skip";
    if (!isOffered) playButtons.offer([{ label: "Skip", act, isQuiet: true }], GLANCE / 2);
  }

  ask() {
    const { turn } = this.night;
    const { point } = standing(this.night);
    const guard = this.step === "choose" ? GLANCE : 0;
    this.isSkipping = false;
    this.say(question(this.night));
    announce(`${count(turn.rollsLeft, "roll")} left. ${point ? `Point ${point}` : "No point"}.`);
    const roll = { label: "Roll", act: () => this.proceed(this.automaticAnswer()) };
    playButtons.offer(this.step === "choose" ? this.moves() : [roll], guard);
  }

  moves() {
    const { hand } = this.night.turn;
    return DATA.hands[hand].moves.map((move) => ({
      label: moveName(move, hand),
      act: () => {
        this.next(move);
        if (this.step === "throw") this.next(this.automaticAnswer());
        this.run();
      },
    }));
  }

  coach() {
    if (this.step !== "choose") return;
    const advice = advise(positionOf(this.night));
    /** @type {import("./buttons.js").Action[]} */
    const actions = this.moves();
    for (const { move, figure, loss } of advice) {
      Object.assign(actions[move], { note: `wins ${figure}`, isBest: !loss });
    }
    playButtons.relabel(actions);
    this.say(`Coach: ${advice[1].loss ? advice[0].name : "it makes no difference"}.`);
    announce(advice.map(({ name, figure }) => `${name} wins ${figure}.`).join(" "));
    byId("assumption").hidden = false;
  }

  /** @param {"tied" | "paid"} step */
  pauseOnResult(step) {
    this.isSkipping = false;
    this.say(narrate(this.night, step));
    const again = DATA.rules.ties === "ride" ? "Ante again" : "Play off";
    const onward = isLastPot(this.night) ? "See the result" : "Next pot";
    const label = step === "tied" ? again : onward;
    playButtons.offer([{ label, act: () => this.proceed() }], GLANCE);
    if (step === "paid") flyChips(this.night);
  }

  /** @param {string} text */
  say(text) {
    byId("status").textContent = text;
    announce(text);
  }

  end() {
    clearTimeout(this.timer);
    playButtons.lock();
    this.catchUp();
    this.step = undefined;
    save("night", { setup: this.night.setup, answers: this.answers, isOver: true });
    closeNight(this.night);
    showResult(this.night);
    const again = { label: "Play again", act: () => begin(new Game(this.night.setup)) };
    resultButtons.offer([again, { label: "New table", act: newTable, isQuiet: true }], GLANCE);
  }
}

/** @type {Game | undefined} */
let game;

/** @param {Game} started */
function begin(started) {
  game = started;
  showOnly("table");
  game.run();
  playButtons.focus();
}

function newTable() {
  save("night", null);
  showSetup();
  const start = byId("start");
  start.focus({ preventScroll: true });
  // It is now under the finger, and a double tap is no wish to start.
  start.style.pointerEvents = "none";
  setTimeout(() => start.style.removeProperty("pointer-events"), GLANCE);
}

export function askCoach() {
  game?.coach();
}

export function initPlay() {
  initSetup((setup) => begin(new Game(setup)));
  byId("coach").addEventListener("click", askCoach);
  byId("end-night").addEventListener("click", () => game?.end());
  const saved = load("night", ({ setup, answers, isOver }) =>
    faultOf(setup) ? undefined : { game: new Game(setup, answers), isOver },
  );
  if (!saved) return showSetup();
  game = saved.game;
  if (saved.isOver) game.end();
  else begin(game);
}
