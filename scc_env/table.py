"""A table: the settings of an env, checked once and shared by all that play or solve it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from scc_env import bots
from scc_env.arrays import Ints
from scc_env.checks import InputError, luck_score, whole_number
from scc_env.dealer import Dealer, Seated, afresh
from scc_env.dice import Dice
from scc_env.exact.model import ExactModel, NoExactModel
from scc_env.game.rules import SCORES, House, Move, ring
from scc_env.game.state import Game, new_game
from scc_env.observation import MAX_PLAYERS, Layout
from scc_env.players import Computer
from scc_env.policy import ImpurePolicy, Policy, name_of
from scc_env.sampling.contests import Contests
from scc_env.settings import HOUSE_RULES, is_list, one_each
from scc_env.shortcuts import Stage, stage_of
from scc_env.states import States
from scc_env.tabulated import Tabulated, chances_of

if TYPE_CHECKING:
    from scc_env.variants.base import Variant

TRIED = 100  # situations that a policy is tried on, where there are too many for all
AGENT = 0  # opponents are 1, 2, ... going round the table


@dataclass(frozen=True, eq=False)
class Table:
    """Make one with `make_table`, which checks the settings. `table["rounds"]` reads any one."""

    variant: "Variant"
    values: Mapping[str, Any]  # each setting, with one opponent and one luck for each seat
    opponents: tuple[Policy, ...] = ()  # ready to play: tabulated where they can be
    impurity: str = field(default="", repr=False)  # why an opponent could not be

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def __getstate__(self) -> dict[str, Any]:
        # A lambda cannot be pickled, but its tabulated answers can.
        seated = {"opponents": self.opponents} if self.opponents else {}
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        return state | {"values": {**self.values, **seated}}

    @property
    def players(self) -> int:
        return int(self.values.get("players", 1))

    @property
    def seats(self) -> tuple[int, ...]:
        """The seats that the agent can get."""
        return tuple(range(self.players)) if self.values.get("seat") is None else (self["seat"],)

    @cached_property
    def house(self) -> House:
        return House(*(self[setting.name] for setting in HOUSE_RULES))

    @cached_property
    def layout(self) -> Layout:
        variant = self.variant
        return Layout(self.house, variant.observation, variant.fields(self), variant.asks)

    def settings(self) -> dict[str, Any]:
        """The settings as plain data, with policies by name. Usual house rules are left out."""
        usual = {rule.name for rule in self.variant.house_rules if self[rule.name] == rule.default}
        data = {name: value for name, value in self.values.items() if name not in usual}
        if self.opponents:
            data["opponents"] = [name_of(opponent) for opponent in self.opponents]
            data["opponent_luck"] = list(self["opponent_luck"])
        return data

    def but(self, **changes: Any) -> "Table":
        """A table like this one, with some settings changed."""
        return make_table(self.variant, **{**self.values, **changes})

    def full_of(self, opponent: Policy | str) -> "Table":
        """This table with fair dice, a drawn seat, and one policy in every other."""
        return self.but(seat=None, opponents=opponent, luck=0, opponent_luck=0)

    def same_as(self, other: "Table") -> bool:
        """Whether the settings are equal, and the opponents play alike whatever their names."""
        mine, theirs = ((t.variant.name, t.settings() | {"opponents": ()}) for t in (self, other))
        return mine == theirs and all(
            np.array_equal(one.array, two.array)
            if isinstance(one, Tabulated) and isinstance(two, Tabulated)
            else one == two
            for one, two in zip(self.opponents, other.opponents, strict=True)
        )

    @cached_property
    def exact_model(self) -> ExactModel:
        """Built on first use. Raises `NoExactModel` if there is none."""
        if reason := self.variant.too_large(self):
            raise NoExactModel(f"{reason}. Simulate it instead, with scc-evaluate or simulate()")
        if self.impurity:
            raise NoExactModel(
                f"an opponent plays live, so this table is not exact: {self.impurity}"
            )
        return self.variant.exact_model(self)

    @cached_property
    def is_exact(self) -> bool:
        try:
            return self.exact_model is not None
        except NoExactModel:
            return False

    def prepare(self, policy: Policy) -> Policy:
        """Ask a policy now about the agent's choices, so that a broken one fails at once.

        It comes back tabulated, or as it was if it is impure or the choices are too many.
        """
        try:
            return self._tabulated(policy, self.seats, is_agent=True)
        except ImpurePolicy:
            return policy

    def _tabulated(self, policy: Policy, seats: Sequence[int], is_agent: bool = False) -> Policy:
        if bots.is_built_in(policy):
            return policy
        if not self.variant.too_large(self):
            states = self.variant.states(self, seats, is_agent)
            return Tabulated(name_of(policy), states, chances_of(policy, states))
        chances_of(policy, States(self.layout, self._some_situations(is_agent)))
        return policy

    def _some_situations(self, is_agent: bool) -> Ints:
        """A few from all through the game, for a table that has too many to list."""
        generator, met = np.random.default_rng(0), []
        for seat in islice(cycle(self.seats), TRIED):
            game = self.game(seat)
            while game.player is not None:
                if game.contest.asking is not None:
                    game = game.after_move(Move.ROLL)
                    continue
                if (game.player == AGENT) == is_agent:
                    met.append(game.situation)
                game = game.after_turn(SCORES[generator.integers(len(SCORES))])
            if len(met) >= TRIED:
                break
        return generator.permutation(np.unique(met, axis=0))[:TRIED]

    def is_pure(self, policy: Policy) -> bool:
        """Whether, as the agent, it shows no sign of being random or having memory."""
        try:
            self._tabulated(policy, self.seats, is_agent=True)
        except ImpurePolicy:
            return False
        return True

    def game(self, seat: int, scores: tuple[int, ...] = ()) -> Game:
        """How play starts with the agent in this seat, or stands after the first few turns."""
        return new_game(self.house, self.variant.contest(self, ring(self.players, -seat)), scores)

    def deal(self, dice: Dice, agent: Computer | None = None) -> Dealer:
        """Draw the agent's seat, and play until it must act. A computer plays to the end."""
        starts, players = self._starts, self.seated
        if agent is not None:
            players = [Seated(agent, self["luck"]), *players[1:]]
        if self.impurity or agent is not None:
            players = afresh(players)
        start = starts[int(dice.fraction() * len(starts)) if len(starts) > 1 else 0]
        dealer = Dealer(start, players, dice)
        dealer.play_on()
        return dealer

    def contests(self, count: int) -> Contests | None:
        """So many new ones in batched form, with the agent to start. None if only the dealer can
        play them: the variant has no such form, or an opponent must be asked game by game.
        """
        kind, first = self.variant.batched, self._starts[0].contest
        # A variant with a contest of its own may have inherited the batched form of another.
        if kind is None or kind.rules is not type(first) or self.variant.roll_cost or self.impurity:
            return None
        return kind(self.game(0).contest, self.players, count)

    @cached_property
    def _starts(self) -> list[Stage]:
        return [stage_of(self.game(seat)) for seat in self.seats]

    @cached_property
    def seated(self) -> list[Seated]:
        """Everyone at the table. The dealer waits for the agent."""
        computers = {id(policy): Computer(policy, self.layout) for policy in self.opponents}
        others = zip(self.opponents, self.values.get("opponent_luck", ()), strict=True)
        return [Seated(None, self["luck"]), *(Seated(computers[id(p)], x) for p, x in others)]


def make_table(variant: "Variant", **given: Any) -> Table:
    """Check a variant's settings, fill in the defaults, and seat the opponents."""
    settings = {setting.name: setting for setting in (*variant.settings, *variant.house_rules)}
    for name in given.keys() - settings:
        raise InputError(f"{variant.env_id} takes {', '.join(settings)}, but not {name!r}")
    values = {
        name: each.check(name, given.get(name, each.default)) for name, each in settings.items()
    }
    if "opponents" not in values:
        return Table(variant, values)

    players, opponents = values["players"], values["opponents"]
    if players is None and is_list(opponents):
        players = 1 + whole_number("the number of opponents", len(opponents), 1, MAX_PLAYERS - 1)
    players = variant.usual_players if players is None else players
    values["players"] = players = whole_number("players", players, 2, MAX_PLAYERS)
    if (seat := values["seat"]) is not None:
        values["seat"] = whole_number(f"seat, at a table of {players},", seat, 0, players - 1)
    lucks = one_each("opponent_luck", values["opponent_luck"], players - 1)
    values["opponent_luck"] = tuple(luck_score("opponent_luck", luck) for luck in lucks)
    values["opponents"] = tuple(map(_policy, one_each("opponents", opponents, players - 1)))
    return _with_opponents(Table(variant, values))


def refuse_optimal(name: str) -> None:
    if name.strip().lower() == "optimal":
        raise InputError(
            "'optimal' cannot be an opponent, since it is defined by its opponents: use 'nash'"
        )


def _policy(given: Policy | str) -> Policy:
    if not isinstance(given, str):
        return given
    refuse_optimal(given)
    if given.strip().lower() == "nash":
        raise InputError("'nash' must be solved first: pass scc_agents.load('nash', env)")
    return bots.get(given)


def _with_opponents(table: Table) -> Table:
    """Ask each distinct opponent about the seats that it can get."""
    given, ready, impurity = table["opponents"], {}, ""
    for key, policy in {id(policy): policy for policy in given}.items():
        chairs = [player for player, other in enumerate(given, 1) if other is policy]
        seats = {(seat + chair) % table.players for seat in table.seats for chair in chairs}
        try:
            ready[key] = table._tabulated(policy, sorted(seats))
        except ImpurePolicy as error:
            ready[key], impurity = policy, str(error)
    return replace(table, opponents=tuple(ready[id(p)] for p in given), impurity=impurity)
