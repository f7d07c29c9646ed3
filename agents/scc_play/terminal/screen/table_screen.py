"""The table on the full screen: it paces the narrator's moments, and takes the keys."""

import random
from collections import deque
from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Static

from scc_env.game.rules import DICE, FACES, Move
from scc_play.terminal import help
from scc_play.terminal.moments import Kind, advance, news
from scc_play.terminal.narrator import Narrator
from scc_play.terminal.screen.base import BaseApp, is_too_soon, now
from scc_play.terminal.screen.dice_art import dice
from scc_play.terminal.screen.pages import HelpScreen
from scc_play.terminal.screen.player_list import roster
from scc_play.terminal.screen.style import DIM, GOLD, key_rows, legible, spread

FRAMES, FRAME_SECONDS = 7, 0.06
READING_SECONDS = 0.7  # how long a throw or a score stays on screen
_NEWS_LINES, _MOST_NEWS = 5, 12
_MOMENTS_AT_ONCE = 1000  # before the keys get a turn
_NAMES = {"enter": "Enter", "space": "Enter", "question_mark": "H", "f1": "H"}
_WEIGHTY = (Kind.CHOOSE, Kind.STAY, Kind.BUY)


class TableScreen(Screen[None]):
    def __init__(self, host: BaseApp, narrator: Narrator, end: Callable[[Narrator], None]) -> None:
        super().__init__()
        self.end = end
        self.host, self.narrator, self.moments = host, narrator, narrator.play()
        self.moment = news("")
        self.news: deque[str] = deque(maxlen=_MOST_NEWS)
        self.notice = help.luck_notice(narrator.setup)  # until the first key
        self.aside = ""  # what the coach said, or a hint
        self.frames_left = 0
        self.quitting = False
        self.skipping = False  # the animation, up to the next moment that waits
        self.finishing = False  # all that is left, with no pause
        self._asked_at = 0.0
        self._timer: Timer | None = None
        self._tumbler = random.Random()  # its own, so that the animation never touches the dice

    def compose(self) -> ComposeResult:
        yield Static(id="header", classes="bar")
        for name in "dice", "roster", "news":
            yield Static(id=name)
        yield Static(id="keys", classes="bar")

    def on_mount(self) -> None:
        self._advance(None)

    def on_resize(self) -> None:
        self._draw()

    def on_screen_suspend(self) -> None:
        if self._timer:
            self._timer.pause()

    def on_screen_resume(self) -> None:
        self._asked_at = now()
        if self._timer:
            self._timer.resume()
        self._draw()

    def on_key(self, event: events.Key) -> None:
        key = _NAMES.get(event.key, event.key.upper())
        if self.host.screen is not self:
            return
        was_quitting, self.quitting = self.quitting, key == "Q"
        if key == "Q" and was_quitting:
            self._finish()
        elif key == "H":
            event.stop()  # or it would go on to close the help again
            self.host.push_screen(HelpScreen(self.host, self.narrator.setup))
        elif key == "A":
            self.host.animated = not self.host.animated
            self.aside = f"Animation is {'on' if self.host.animated else 'off'}."
        elif key == "C" and self.moment.keys:
            self.aside = "The coach is thinking."  # a long race takes seconds
            self.call_after_refresh(self.host.attempt, self._coach)
        elif key == "F" and not self.narrator.people_play_on:
            self.finishing = True
            self._advance(Move.SIT_OUT)
        elif self.moment.keys:
            self._answer(key, event.time)
        elif key == "Enter":
            self.skipping = True
            self._land()
        self._draw()

    def _answer(self, pressed: str, when: float) -> None:
        moment = self.moment
        key = next((key for key in moment.keys if key.letter == pressed), None)
        if not key and pressed != "Enter":
            return
        # Only Z and Enter come in runs, so only they can be meant for the moment before.
        if moment.kind in _WEIGHTY and pressed in ("Z", "Enter"):
            too_soon, self._asked_at = is_too_soon(self._asked_at, when), when
            if too_soon:
                self.aside = "Look first, then press again."
                return
        if key := key or moment.obvious:
            self.aside, self.notice = "", []
            self._advance(key.move)
        else:
            self._asked_at = 0.0
            self.aside = "This one is your call. C asks the coach."

    def _coach(self) -> None:
        self.aside = self.narrator.advice()
        self._draw()

    def _later(self, seconds: float | None = None, step: Callable[[], None] | None = None) -> None:
        """Replace whatever was due to happen next."""
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(seconds, step) if seconds else None

    def _advance(self, answer: Move | None = None) -> None:
        self._later()
        self.frames_left = 0
        self.host.attempt(lambda: self._run_on(answer))
        self._draw()

    def _run_on(self, answer: Move | None) -> None:
        """Go on to the next moment that takes time or needs a key."""
        for _ in range(_MOMENTS_AT_ONCE):
            if not (moment := advance(self.moments, answer)):
                return self._finish()
            self.moment, answer = moment, Move.SIT_OUT
            if moment.kind is Kind.THROWN and self._animated:
                self.frames_left = FRAMES
                return self._later(FRAME_SECONDS, self._tumble)
            if self._settle():
                return None
        return self._later(FRAME_SECONDS, lambda: self._advance(Move.SIT_OUT))

    @property
    def _animated(self) -> bool:
        return self.host.animated and not self.skipping and not self.finishing

    def _settle(self) -> bool:
        """Tell of the moment, and say whether the game rests on it."""
        moment, narrator = self.moment, self.narrator
        if not moment.keys or moment.kind is Kind.PAUSE:
            self.news.append(moment.text)
        self.finishing &= not narrator.people_play_on
        if moment.keys and not self.finishing:
            self.skipping, self._asked_at = False, now()
            return True
        # A question about these dice, or their score, comes next and shows them for longer.
        own = narrator.active is not None and narrator.players[narrator.active].is_person
        followed = not narrator.turn.rolls_left or (own and narrator.turn.cargo)
        if not self._animated or not narrator.turn.faces:
            return False
        if moment.kind is Kind.THROWN and followed:
            return False
        self._later(READING_SECONDS, self._advance)
        return True

    def _tumble(self) -> None:
        self.frames_left -= 1
        if self.frames_left:
            self._later(FRAME_SECONDS, self._tumble)
        elif not self._settle():
            self._advance()
        self._draw()

    def _land(self) -> None:
        if self.frames_left:
            self._settle()
        self._advance()

    def _finish(self) -> None:
        self._later()
        self.host.attempt(lambda: self.end(self.narrator))

    def _draw(self) -> None:
        narrator, scoreboard = self.narrator, self.narrator.scoreboard
        width, height = max(self.host.size.width - 2, 10), self.host.size.height
        stakes = f"{scoreboard.stage} · {scoreboard.stakes}"
        header = spread(Text(help.TITLE, "bold"), Text(stakes), width)
        if len(help.TITLE) + len(stakes) >= width:
            header = Text(stakes if len(stakes) <= width else stakes.rpartition(" · ")[0])
        top, keys = self._dice(width, height), key_rows(self._keys(), width)
        free = height - 1 - len(top) - len(keys)
        # What is asked comes first, then the players, and then the rest of the news.
        told, asked = self._news(width)
        least = min(max(len(asked) + (free > 8), min(_NEWS_LINES, free // 2)), max(free - 1, 1))
        players = roster(narrator, width, free - least)
        room = max(least, min(free - len(players) - 1, _MOST_NEWS))
        lines = (told + asked)[-room:]
        parts = {"header": [header], "dice": top, "roster": players, "keys": keys}
        parts["news"] = lines + [Text()] * (room - len(lines))
        for name, content in parts.items():
            for widget in self.query(f"#{name}").results(Static):
                widget.update(Text("\n").join(content))

    def _dice(self, width: int, height: int) -> list[Text]:
        narrator, turn = self.narrator, self.narrator.turn
        faces, captured = turn.faces, turn.captured
        caption = f"cargo {turn.cargo}" if turn.cargo else "" if turn.rolls_left else "bust"
        if self.frames_left:
            captured, caption = min(narrator.held, captured), ""
            tumbling = self._tumbler.choices(FACES, k=DICE - narrator.held)
            faces = (*faces[: narrator.held], *tumbling)
        active = None if narrator.active is None else narrator.players[narrator.active]
        thrower = f"{active.name} · " if active and len(active.name) < width - 50 else ""
        throwing = self.moment.kind not in (Kind.STAY, Kind.BUY, Kind.PAUSE)
        rolls = Text(f"{thrower}rolls left: {turn.rolls_left}" if throwing else "", "bold")
        standing = spread(Text(narrator.standing(), f"bold {GOLD}"), rolls, width)
        return [*dice(faces, captured, caption, width, height), standing]

    def _news(self, width: int) -> tuple[list[Text], list[Text]]:
        """In lines: what has happened, and what is being asked or said."""
        told = [Text(line, DIM) for line in self.news]
        asks = self.moment.keys and self.moment.kind is not Kind.PAUSE
        latest = self.moment.text if asks else told.pop().plain if told else ""
        aside = "Press Q again to end the game." if self.quitting else self.aside
        said = [Text(line, GOLD) for line in ([aside] if aside else self.notice)]

        def wrapped(lines: list[Text]) -> list[Text]:
            spelled = (Text(legible(line.plain), line.style) for line in lines)
            return [part for line in spelled for part in line.wrap(self.host.console, width)]

        return wrapped(told), wrapped([Text(latest, "bold")])[:_NEWS_LINES] + wrapped(said)

    def _keys(self) -> list[tuple[str, str]]:
        moment = self.moment
        keys = [
            (f"{k.letter}{'/Enter' if k == moment.obvious else ''}", k.label) for k in moment.keys
        ]
        keys = [("Enter", "continue")] if moment.kind is Kind.PAUSE else keys or [("Enter", "skip")]
        if self.narrator.decision and moment.keys:
            keys.append(("C", "coach"))
        if not self.narrator.people_play_on:
            keys.append(("F", "finish"))
        return [*keys, ("H", "help"), ("Q", "quit")]
