"""A table: the checked settings of an env, shared by all that play or solve it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scc_env.exact.model import ExactModel
from scc_env.game.rules import ring
from scc_env.game.state import Game, new_game
from scc_env.observations.index import Index
from scc_env.observations.layout import AnyObservation
from scc_env.observations.positions import position_text
from scc_env.settings import TableSettings
from scc_env.variants.base import Variant
from scc_env.words import name_of


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(TableSettings):
    """An env's checked settings and seated opponents. `engine.table_setup.make_table` makes it."""

    variant: Variant
    given_opponents: tuple[Any, ...] = ()  # before they were tabulated for these seats

    @classmethod
    def of(cls, variant: Variant, values: Mapping[str, Any], **seated: Any) -> "Table":
        """Make a table from the variant's settings by name, which must be checked already."""
        shared = {name: values[name] for name in _SHARED if name in values}
        own = {each.name: values[each.name] for each in variant.settings if each.name not in shared}
        given = own.pop("opponents", ())
        layout = variant.layout(values)
        return cls(
            variant=variant, layout=layout, own=own, given_opponents=given, **shared, **seated
        )

    @property
    def values(self) -> dict[str, Any]:
        """The env arguments that give this table, with one opponent and one luck for each seat."""
        every = {name: getattr(self, name) for name in _SHARED} | self.house._asdict()
        every |= {"opponents": self.given_opponents, **self.own}
        return {each.name: every[each.name] for each in self.variant.arguments}

    def settings(self) -> dict[str, Any]:
        """`values` as plain data, with policies by name. Usual house rules are left out."""
        data = self.values
        for rule in self.variant.house_rules:
            if data[rule.name] == rule.default:
                del data[rule.name]
        if self.opponents:
            data["opponents"] = [name_of(opponent) for opponent in self.opponents]
            data["opponent_luck"] = list(self.opponent_luck)
        return data

    def __getstate__(self) -> dict[str, Any]:
        # A lambda cannot be pickled, but its tabulated answers can.
        seated = {"opponents": self.opponents} if self.opponents else {}
        return {
            "variant": self.variant,
            "values": self.values | seated,
            "impurity": self.impurity,
            **seated,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(self.of(**state)))

    def game(self, seat: int, scores: tuple[int, ...] = ()) -> Game:
        """How play starts with the agent in this seat, or stands after the first few turns."""
        return new_game(self.house, self.variant.contest(self, ring(self.players, -seat)), scores)

    @property
    def exact_model(self) -> ExactModel:
        """The table's exact model. Raises `NoExactModel` if there is none."""
        return self.variant.exact_model(self)

    @property
    def is_exact(self) -> bool:
        return not self.variant.why_inexact(self)

    def told(self, obs: AnyObservation) -> str:
        """An observation as text."""
        return position_text(obs, self.layout, self.variant.told(obs))

    @property
    def index(self) -> Index:
        """The numbering of `observation="index"`. Raises if there are too many observations."""
        return self.variant.index(self)


_SHARED = ("players", "seat", "luck", "opponent_luck")
