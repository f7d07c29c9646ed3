"""The game line by line: no colour, no redrawing, nothing to trip a screen reader."""

import sys
from contextlib import suppress

from scc_agents.io.terminal import one_line
from scc_env.checks import InputError
from scc_env.engine.dice import Dice
from scc_env.game.rules import Move
from scc_play.terminal import help
from scc_play.terminal.ending import ending
from scc_play.terminal.interview import Interview, answered
from scc_play.terminal.moments import Kind, Moment, advance
from scc_play.terminal.narrator import Narrator
from scc_play.terminal.questions import Question


def play(questions: Interview, dice: Dice) -> None:
    """Ask for the setup, and play. Input that comes from no terminal is taken for a script."""
    scripted = not sys.stdin.isatty()
    try:
        setup = answered(questions, lambda question: _ask(question, scripted))
    except EOFError:
        print("\nNo game, then. Goodbye.")
        return
    print(f"At the table: {', '.join(map(str, setup.players))}.", *help.luck_notice(setup))
    print("Type a letter, then Enter. H gives the rules and the keys, and Q quits.")
    with suppress(EOFError):
        while _PlainGame(Narrator(setup, dice, scripted)).play() and not scripted:
            if _read("R plays again, Enter leaves.").lower() not in ("r", "y", "yes"):
                break


def _read(prompt: str) -> str:
    line = input(f"{prompt} ")
    if not sys.stdin.isatty():
        print(one_line(line))  # a terminal would have shown it
    return line.removeprefix("\ufeff").strip()


def _ask(question: Question, scripted: bool) -> object:
    if scripted and not question.for_scripts:
        return question.answer("")
    if question.note:
        print(question.note)
    while True:
        try:
            return question.answer(_read(f"{question.text} [{question.default}]"))
        except InputError as error:
            print(f"Sorry, {one_line(error)}.")


class _PlainGame:
    def __init__(self, narrator: Narrator) -> None:
        self.narrator = narrator
        self.hurrying = not narrator.people_play_on

    def play(self) -> bool:
        """Play, and print the result. False if Q or the end of input cut the game short."""
        moments = self.narrator.play()
        with suppress(EOFError):
            moment = advance(moments, None)
            while moment:
                moment = advance(moments, self._show(moment))
        print("", *ending(self.narrator).lines(), sep="\n")
        return self.narrator.finished

    def _show(self, moment: Moment) -> Move | None:
        self.hurrying &= not self.narrator.people_play_on
        if not moment.keys or self.hurrying:
            print(moment.text)
            return Move.SIT_OUT
        if moment.kind is Kind.ROLL and not self.narrator.turn.faces:
            print(self._status())
        answers = {"": moment.obvious.move} if moment.obvious else {}
        # A script may type Z and X ahead without knowing where it is, so a pause ignores them.
        for key in () if moment.kind is Kind.PAUSE else moment.keys:
            answers |= dict.fromkeys((key.letter.lower(), *key.words), key.move)
        prompt = f"{moment.text} {self._keys(moment)}"
        while (typed := _read(prompt).lower()) not in answers:
            if typed in ("f", "finish") and not self.narrator.people_play_on:
                self.hurrying = True
                return Move.SIT_OUT
            self._aside(typed)
            prompt = self._keys(moment)
        return answers[typed]

    def _keys(self, moment: Moment) -> str:
        said = [
            f"{key.letter}{' or Enter' if key == moment.obvious else ''} to {key.label}"
            for key in moment.keys
        ]
        said = ["Enter to continue"] if moment.kind is Kind.PAUSE else said
        if self.narrator.decision:
            said.append("C for the coach")
        if not self.narrator.people_play_on:
            said.append("F to finish at once")
        return f"{', '.join(said)}."

    def _aside(self, typed: str) -> None:
        setup = self.narrator.setup
        if typed in ("q", "quit"):
            raise EOFError
        if typed in ("c", "coach"):
            print(self.narrator.advice())
        elif typed in ("s", "status"):
            print(self._status())
        elif typed in ("h", "?", "help"):
            keys = help.keys(setup, help.PLAIN_KEYS).items()
            print(*help.rules(setup), *(f"{key}: {does}" for key, does in keys), sep="\n")

    def _status(self) -> str:
        narrator, scoreboard = self.narrator, self.narrator.scoreboard
        each = zip(narrator.players, narrator.tallies, strict=True)
        tallies = ", ".join(f"{player.name} {n}" for player, n in each)
        stakes = scoreboard.stakes.replace(" ·", ",")
        units = f"{scoreboard.unit.title()}s"
        return f"{scoreboard.stage}, {stakes}. {narrator.standing()}. {units}: {tallies}."
