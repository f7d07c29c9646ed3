"""The base class of variants. Other code asks a variant, and never tests which variant it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from scc_env import bots
from scc_env.checks import InputError
from scc_env.exact.model import ExactModel, NoExactModel
from scc_env.exact.night_models import Consequences
from scc_env.exact.reachable import reachable_index
from scc_env.game.batched_contest import Contests
from scc_env.game.rules import Contest, House, Move, Players, Round
from scc_env.observations.index import Index
from scc_env.observations.layout import SPOT_FIELDS, AnyObservation, Field, Layout, Observation, Row
from scc_env.observations.states import States
from scc_env.settings import HOUSE_RULES, Setting, TableSettings
from scc_env.variants.conditions import Quantity
from scc_env.words import SHARES, spelled

MAX_OBSERVATIONS = 2_000_000  # in an index
_MODELS: WeakKeyDictionary[TableSettings, ExactModel] = WeakKeyDictionary()
_WHY_INEXACT: WeakKeyDictionary[TableSettings, str] = WeakKeyDictionary()


class Variant(ABC):
    """A way to play: its settings, contest, observation, exact model and words."""

    name: str
    env_id: str
    settings: tuple[Setting[Any], ...]  # its env's arguments in order, but for the house rules
    house_rules: tuple[Setting[Any], ...] = HOUSE_RULES  # with its own defaults
    roll_cost = 0.0  # of each step that throws dice. Only a turn alone may have one.
    truncation = (
        0.0  # the probability that the env cuts an unfinished episode short. Values ignore it.
    )
    usual_players = 4
    observation: Any = Observation
    question: tuple[Move, ...] = ()  # the legal moves, if the agent is asked between rounds
    pot_by_pot = False  # whether an episode is a series of pots, as a night at the bar is
    shared_sizes = range(0)  # the numbers of players that one trained model can serve
    judged_whole = False  # whether a seat's wins and ties are the episode's, or its first round's
    batched: type[Contests] | None = None  # its contest, many at once. It may go without.
    units = SHARES
    achievement: str  # such as "wins {} of the pot", for a value in its units
    quantities: tuple[Quantity, ...] = ()  # of its own fields, for the conditions of a fix
    rest_words = ""  # for the end of `achievement`, where a value from mid-game needs others
    value_note = ""  # what a value is, where that needs saying
    opponents_note = ""  # what opponents cannot do that the agent can
    seat_note: str  # what a report says of its figures by seat

    def __reduce__(self) -> str:
        return self.name.upper()  # the one instance, in its module

    @property
    def arguments(self) -> tuple[Setting[Any], ...]:
        return (*self.settings, *self.house_rules)

    @property
    def symmetric(self) -> bool:
        """Whether opponents have all the agent's moves, and meet only states that it meets."""
        return not self.question

    def layout(self, values: Mapping[str, Any]) -> Layout:
        house = House(*(values[rule.name] for rule in HOUSE_RULES))
        return Layout(house, self.observation, self.fields(values), self.question)

    @abstractmethod
    def contest(self, table: TableSettings, order: Players) -> Contest:
        """What is played for, as the first round starts in this order."""

    def contest_at(self, table: TableSettings, situation: Row, is_question: bool) -> Contest:
        """A contest in whose round at hand the agent can meet this situation of the exact model.

        A variant that adds fields must set them here.
        """
        _, _, before, after = situation[:SPOT_FIELDS]
        return self.contest(table, tuple(p % table.players for p in range(-before, after + 1)))

    def fields(self, values: Mapping[str, Any]) -> tuple[Field, ...]:
        """The fields that `observation` adds to `Observation`, as the contest shows them."""
        return ()

    def settings_behind(self, sizes: Sequence[int]) -> dict[str, Any]:
        """The settings under which `fields` could have these sizes, as in a saved model's space."""
        return {}

    def too_large(self, table: TableSettings) -> str:
        """Why the table's states are too many to list, if they are."""
        return ""

    @abstractmethod
    def states(self, table: TableSettings, seats: Sequence[int], is_agent: bool) -> States:
        """Every state that the agent, or an opponent, can meet from these starting seats."""

    @abstractmethod
    def build_model(self, table: TableSettings) -> ExactModel: ...

    def repeated_pots(self, table: TableSettings) -> tuple[Consequences, int] | None:
        """For a series of pots: the money rules' tables for its last two, and how many it has."""
        return None

    def why_unsupported(self, table: TableSettings) -> str:
        """Why `build_model` cannot describe this table, though it is small enough."""
        return ""

    def why_no_equilibrium(self) -> str:
        """Why best responses are not searched for an equilibrium, or learned by self-play."""
        return f"'nash' is solved for a single pot, not for the {self.name} env"

    def why_inexact(self, table: TableSettings) -> str:
        """Why the table has no exact model, if it has none."""
        if reason := self.too_large(table):
            return reason
        if table.impurity:
            return f"an opponent plays live, so this table is not exact: {table.impurity}"
        if table not in _WHY_INEXACT:
            _WHY_INEXACT[table] = self.why_unsupported(table)
        return _WHY_INEXACT[table]

    def exact_model(self, table: TableSettings) -> ExactModel:
        """The table's exact model, built on first use and cached for as long as the table lives."""
        if table not in _MODELS:
            if reason := self.why_inexact(table):
                raise NoExactModel(reason, advice="simulate it, with scc-evaluate or simulate()")
            _MODELS[table] = self.build_model(table)
        return _MODELS[table]

    def index(self, table: TableSettings) -> Index:
        """Every observation that the table can give, whatever the opponents and the luck."""
        if reason := self.too_large(table):
            raise InputError(f"observation='index' needs a smaller table: {reason}")
        return _index(self, table.layout, table.players, table.seat, tuple(table.own.items()))

    def usual_rounds(self, table: TableSettings) -> int:
        """About how many rounds an episode takes."""
        return 1

    def fair_value(self, table: TableSettings) -> float:
        """The value of each player at a table of equals."""
        return 1 / table.players

    def best_win(self, table: TableSettings) -> float:
        """About how much one win adds to the reward, so that an interval can allow for one more."""
        return 1.0

    def chips(self, table: TableSettings, value: Any, rounds: Any) -> Any:
        """The gain from a pot at an ante of 1, given an episode's reward and rounds. Or None."""
        return None

    def goal(self, table: TableSettings) -> str:
        """For a language model's rules: what is played for, and how it is won."""
        return "Earn as much reward as you can."

    def told(self, obs: AnyObservation) -> str:
        """For a text observation: all of the variant's own fields, in whole sentences."""
        added = self.observation._fields[len(Observation._fields) :]
        return " ".join(f"The {name} is {getattr(obs, name)}." for name in added)

    def position(self, obs: AnyObservation, players: int = 0) -> str:
        """Describe an observation but for its dice, so that no two at the table read alike."""
        text = f"with {spelled(obs.rolls_left, 'throw')} left"
        text += f" and {spelled(obs.after, 'player')} to come"
        if (size := obs.before + 1 + obs.after) < players:
            text += f" in a playoff of {size}"
        if obs.point:
            text += f", against a point of {obs.point}"
            if obs.leaders > 1:
                text += f" that {spelled(obs.leaders, 'player')} share"
        elif obs.before:
            text += f", after {spelled(obs.before, 'bust')}"
        return ", ".join(filter(None, [text, self.standing(obs)]))

    def standing(self, obs: AnyObservation) -> str:
        """The variant's own fields in words, such as "3 behind in the last round"."""
        return ""

    def lead(self, obs: AnyObservation) -> int | None:
        """The lead over the best opponent as the turn began, or None where scores do not add up."""
        return None

    def phase(self, table: TableSettings, obs: AnyObservation) -> str:
        """The part of the game, where that changes a rule of thumb: "in the last round"."""
        return ""

    def heading(self, contest: Any, round_: Round, earlier: Sequence[Round]) -> str:
        """The first line of a rendered frame."""
        return f"Point {round_.standing[0]}" if round_.leaders else "No point yet"

    def margins(self, contest: Any, round_: Round) -> list[str]:
        """What a rendered frame notes beside each player of the round."""
        return [""] * len(round_.order)


@lru_cache(maxsize=4)
def _index(
    variant: Variant, layout: Layout, players: int, seat: int | None, own: tuple[Any, ...]
) -> Index:
    others = players - 1  # who play at random, so that every score can fall
    table = TableSettings(
        layout=layout,
        players=players,
        seat=seat,
        own=dict(own),
        opponents=(bots.random,) * others,
        opponent_luck=(0.0,) * others,
    )
    if len(variant.states(table, table.seats, is_agent=True)) <= MAX_OBSERVATIONS:
        index = reachable_index(variant.build_model(table))
        if len(index) <= MAX_OBSERVATIONS:
            return index
    raise InputError(
        f"this table has more than {MAX_OBSERVATIONS:,} observations, the limit for "
        "observation='index': use a smaller one, or observation='features'"
    )
