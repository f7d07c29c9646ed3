// One night on the screen: it paces the steps, answers for the dice and the computers, and asks
// people.

import { Buttons } from "./buttons.js";
import { chancesInWords, judge } from "./coach.js";
import { DATA, draw, planOf } from "./data.js";
import { announce, byId } from "./dom.js";
import { canPay, newNight, playNight, positionOf, standing } from "./night.js";
import { isQuick, paceOf, QUICK_TIE } from "./pace.js";
import { Scene } from "./scene.js";
import { save } from "./storage.js";
import { droppedOut, narrate, onward, question } from "./story.js";
import { addToLog, drawTable, flyChips } from "./table.js";
import { count, moveName, whoCanPay, YOU } from "./words.js";

/** @typedef {number[] | number | null} Answer Faces, a move, or nothing but "go on". */

const ASKING = ["throw", "choose", "tied", "paid"];

const scene = new Scene(byId("scene"));
export const playButtons = new Buttons(byId("play-buttons"));

/** Its setup and its answers are saved, and a reload replays them. */
export class Game {
  /**
   * @param {import("./night.js").Setup} setup
   * @param {Answer[]} answers Throws if they are not a night's.
   * @param {(night: import("./night.js").Night) => void} onEnd
   */
  constructor(setup, answers, onEnd) {
    this.onEnd = onEnd;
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
    this.show();
    if (this.step === "thrown") this.tumble();
    else if (this.step === "throw" || this.step === "choose") this.ask();
    else if (this.step === "tied" || this.step === "paid") this.tellResult(this.step);
    else this.tell(this.step);
  }

  /** Stop until the next `run`. */
  pause() {
    clearTimeout(this.timer);
    playButtons.lock();
  }

  /** Show the night, but leave it to the tab that is playing it until the player takes it back. */
  standBy() {
    this.catchUp();
    this.show();
    byId("coach").hidden = true;
    byId("status").textContent = "This night is being played in another tab.";
    playButtons.offer([{ label: "Play it here", act: () => this.run() }]);
  }

  show() {
    const { night } = this;
    byId("coach").hidden = this.step !== "choose";
    byId("assumption").hidden = true;
    drawTable(night);
    scene.showCounts(night.turn.rollsLeft, standing(night).point);
    // Dice in the air are shown as they land. Once a round is over, its best are back on show.
    if (this.step === "thrown") return;
    scene.show(night.turns[night.order.indexOf(night.best[0])] ?? night.turn);
  }

  /**
   * Whether a step goes by without being shown.
   * @param {import("./night.js").Step} step
   */
  passes(step) {
    const { thrower, players } = this.night;
    const isComputer = Boolean(thrower.character);
    const isPlaying = (/** @type {typeof thrower} */ player) =>
      !player.character && (canPay(player) || this.night.order.includes(player));
    switch (step) {
      case "tied":
      case "paid":
        return (this.isSkipping || isQuick()) && !players.some(isPlaying);
      case "choose":
        return isComputer;
      case "throw":
        return isComputer || isQuick();
      default:
        return this.isSkipping || (isComputer ? isQuick() : step === "round");
    }
  }

  /** @returns {Answer} The dice for anyone, and the move for a computer. */
  automaticAnswer() {
    const { thrower, turn, setup } = this.night;
    const { character } = thrower;
    if (this.step === "choose" && character) {
      const plan = planOf(character.style, positionOf(this.night));
      return draw(plan[turn.rollsLeft - 1][turn.hand]);
    }
    const probs = character && setup.lucky ? character.faceProbs : DATA.fairProbs;
    return this.step === "throw" ? turn.thrown.map(() => 1 + draw(probs)) : null;
  }

  tumble() {
    const { thrower, turn } = this.night;
    const pace = paceOf(thrower);
    if (thrower.character || isQuick()) this.offerSkip();
    else playButtons.lock();
    byId("status").textContent = thrower.name === YOU ? "" : `${thrower.name} is throwing…`;
    const isFirst = turn.rollsLeft === DATA.rules.throws - 1;
    if (isFirst) scene.show({ ...turn, aboard: [], hand: 0 });
    scene.tumble(turn, pace.tumble);
    this.timer = setTimeout(() => {
      scene.show(turn);
      if (!thrower.character) announce(narrate(this.night, "thrown"));
      this.timer = setTimeout(() => this.proceed(), pace.settle);
    }, pace.tumble);
  }

  /** @param {import("./night.js").Step} step */
  tell(step) {
    this.say(narrate(this.night, step));
    this.offerSkip();
    this.timer = setTimeout(() => this.proceed(), paceOf(this.night.thrower).score);
  }

  offerSkip() {
    const act = () => {
      this.isSkipping = true;
      this.proceed();
    };
    const isOffered = playButtons.actions[0]?.label === "Skip";
    if (!isOffered) playButtons.offer([{ label: "Skip", act, isQuiet: true }]);
  }

  ask() {
    const { turn } = this.night;
    const { point } = standing(this.night);
    this.isSkipping = false;
    this.say(question(this.night));
    announce(`${count(turn.rollsLeft, "roll")} left. ${point ? `Point ${point}` : "No point"}.`);
    const roll = { label: "Roll", act: () => this.proceed(this.automaticAnswer()) };
    if (this.step === "choose") playButtons.offer(this.moves(), true);
    else playButtons.offer([roll]);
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
    const position = positionOf(this.night);
    const judgement = judge(position);
    const notes = judgement.moves.map(({ figure, loss }) => ({
      note: `wins ${figure}`,
      isBest: !loss,
    }));
    playButtons.relabel(this.moves().map((action, move) => ({ ...action, ...notes[move] })));
    this.say(`Coach: ${judgement.verdict}. ${whoCanPay(position)}`.trim());
    announce(chancesInWords(judgement));
    byId("assumption").hidden = false;
  }

  /** @param {"tied" | "paid"} step */
  tellResult(step) {
    const { night } = this;
    this.isSkipping = false;
    this.say(narrate(night, step));
    playButtons.offer([{ ...onward(night, step), act: () => this.proceed() }], true);
    if (step === "paid") flyChips(night);
    else if (isQuick() && droppedOut(night).every(({ character }) => character)) {
      this.timer = setTimeout(() => this.proceed(), QUICK_TIE);
    }
  }

  /** @param {string} text */
  say(text) {
    byId("status").textContent = text;
    announce(text);
  }

  /** End the night wherever it stands. */
  end() {
    this.pause();
    this.catchUp();
    save("night", { setup: this.night.setup, answers: this.answers, isOver: true });
    this.onEnd(this.night);
  }
}
