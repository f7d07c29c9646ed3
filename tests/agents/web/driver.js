// Runs before the page's script. It takes over the clock and the dice, and plays as a person does.

const timers = new Map();
let [clock, lastTimer] = [0, 0];
window.setTimeout = (act, wait) => {
  timers.set(++lastTimer, { act, due: clock + wait });
  return lastTimer;
};
window.clearTimeout = (id) => timers.delete(id);

/** Let so many milliseconds pass, or all that the page is waiting for. */
window.pass = (wait = 1e9) => {
  const end = clock + wait;
  for (;;) {
    const [id, timer] = [...timers].sort(([, a], [, b]) => a.due - b.due)[0] ?? [];
    if (!timer || timer.due > end) break;
    timers.delete(id);
    clock = timer.due;
    timer.act();
  }
  clock = end;
};

/** The draws from [0, 1) that come next. */
window.draws = [];
const realDraw = crypto.getRandomValues.bind(crypto);
crypto.getRandomValues = (array) => (draws.length ? [draws.shift() * 2 ** 32] : realDraw(array));

const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const numbers = (selector) => texts(selector).map((text) => text.match(/\d+|bust/)?.[0] ?? null);

/** Make these moves in turn until the night is over, and note the table after every round. */
window.playOut = (moves, skips) => {
  const buttons = [...document.querySelectorAll("#play-buttons button")];
  const rounds = [];
  let made = 0;
  while (document.getElementById("result").hidden) {
    pass(skips ? 300 : undefined);
    const label = buttons[0].textContent.trim();
    const legal = buttons.filter((button) => !button.hidden);
    if (label !== "Skip") pass(legal.length > 1 || !label.startsWith("Roll") ? 600 : 0);
    if (buttons[0].ariaDisabled === "true" || buttons[0].textContent.trim() !== label) continue;
    if (!/^(Roll|Skip)/.test(label)) {
      const [scores, chips, [pot]] = [".score", ".chips", "#pot-chips"].map(numbers);
      rounds.push({ scores, chips: chips.map(Number), pot: Number(pot) });
    }
    legal[legal.length > 1 ? moves[made++] % legal.length : 0].click();
  }
  return rounds;
};

/** Tap positions into the Advice tab, and read for each number of rolls left its moves in order. */
window.adviceFor = (positions) =>
  positions.map((taps) => {
    for (const [name, value] of Object.entries(taps)) {
      document.querySelector(`#advice-form [name=${name}][value="${value}"]`).click();
    }
    const answers = [...document.querySelectorAll(".verdicts .bars")];
    return answers.map((bars) => [...bars.children].map((row) => row.textContent));
  });
