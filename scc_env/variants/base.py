"""What a variant owns. Other code asks it, and never tests which one it is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from scc_env.exact.model import ExactModel
from scc_env.game.rules import Contest, Players, Round
from scc_env.measures import Measure
from scc_env.observation import AnyObservation, Field, Observation
from scc_env.sampling.contests import Contests
from scc_env.settings import HOUSE_RULES, Setting
from scc_env.states import States
from scc_env.table import Table
from scc_env.words import SHARES, spelled


class Variant(ABC):
    """A subclass's docstring becomes its env's."""

    name: str
    env_id: str
    env_class: str  # its name in scc_env.envs
    settings: tuple[Setting, ...]  # its env's arguments in order, but for the house rules
    house_rules: tuple[Setting, ...] = HOUSE_RULES  # with its own defaults
    roll_cost = 0.0  # of each step that throws dice. Only a turn alone may have one.
    truncation = 0.0  # the chance that the env cuts an unfinished episode short. Values ignore it.
    usual_players = 4
    observation: Any = Observation
    asks = False  # whether the agent is asked to stay in, between rounds
    any_size = False  # whether one model, or one equilibrium, is made for tables of any size
    judged_whole = False  # whether a seat's wins and ties are the episode's, or its first round's
    batched: type[Contests] | None = None  # its contest, many at once. It may go without.
    units = SHARES
    achievement: str  # such as "wins {} of the pot", for a value in its units
    measures: tuple[Measure, ...] = ()  # of its own fields, for advice to go by
    rest_words = ""  # for the end of `achievement`, where a value from mid-game needs others
    value_note = ""  # what a value is, where that needs saying
    seat_note: str  # what a report says of its figures by seat

    def __reduce__(self) -> str:
        return self.name.upper()  # the one instance, in its module

    @abstractmethod
    def contest(self, table: Table, order: Players) -> Contest:
        """What is played for, as the first round starts in this order."""

    def fields(self, table: Table) -> tuple[Field, ...]:
        """Those that `observation` has beyond `Observation`'s, as the contest shows them."""
        return ()

    def settings_behind(self, sizes: Sequence[int]) -> dict[str, Any]:
        """The settings under which `fields` could have these sizes, for a saved model's sake."""
        return {}

    def too_large(self, table: Table) -> str:
        """Why the table's states are too many to list, if they are."""
        return ""

    @abstractmethod
    def states(self, table: Table, seats: Sequence[int], is_agent: bool) -> States:
        """All that the agent, or an opponent, can meet if it starts in one of these seats."""

    @abstractmethod
    def exact_model(self, table: Table) -> ExactModel: ...

    def usual_rounds(self, table: Table) -> int:
        """About how many rounds an episode takes."""
        return 1

    def fair_value(self, table: Table) -> float:
        """What each of a table of equals gets."""
        return 1 / table.players

    def chips(self, table: Table, value: Any, rounds: Any) -> Any:
        """The gain from a pot at an ante of 1, given an episode's reward and rounds. Or None."""
        return None

    def position(self, seen: AnyObservation, players: int = 0) -> str:
        """All of an observation but the dice, so that no two at a table of `players` read alike."""
        text = f"with {spelled(seen.rolls_left, 'throw')} left"
        text += f" and {spelled(seen.after, 'player')} to come"
        if (size := seen.before + 1 + seen.after) < players:
            text += f" in a playoff of {size}"
        if seen.point:
            text += f", against a point of {seen.point}"
            text += f" that {spelled(seen.leaders, 'player')} share" * (seen.leaders > 1)
        elif seen.before:
            text += f", after {spelled(seen.before, 'bust')}"
        return ", ".join(filter(None, [text, self.standing(seen)]))

    def standing(self, seen: AnyObservation) -> str:
        """The variant's own fields in words, such as "3 behind in the last round"."""
        return ""

    def lead(self, seen: AnyObservation) -> int | None:
        """Over the best of the others, as the turn began. None where scores do not add up."""
        return None

    def phase(self, table: Table, seen: AnyObservation) -> str:
        """The part of the game, where that changes a rule of thumb: "in the last round"."""
        return ""

    def heading(self, contest: Any, round_: Round, earlier: Sequence[Round]) -> str:
        """The first line of a rendered frame."""
        return f"Point {round_.standing[0]}" if round_.leaders else "No point yet"

    def margins(self, contest: Any, round_: Round) -> list[str]:
        """What a rendered frame notes beside each player of the round."""
        return [""] * len(round_.order)
