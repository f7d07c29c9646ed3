"""Step 2, showing an agent observations as the env that it plays in would give them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from gymnasium.spaces import Discrete, MultiDiscrete, Space

from scc_env.arrays import Ints
from scc_env.checks import InputError, PolicyError, WrongTable
from scc_env.observations.encodings import Encoding, Fields, encoding_with, same_space
from scc_env.policies.recognised import Recognised
from scc_env.policies.wrappers import Frozen, Map, unstack
from scc_env.table import Table
from scc_env.variants.spaces import layout_of


@dataclass(frozen=True)
class View:
    """A table as an agent meets it in one env."""

    table: Table
    space: Space[Any]  # of one observation
    maps: tuple[Map, ...] = ()  # the env's encoding, then its wrappers from the inside out
    words: str = "fields"  # such as "features, through NormalizeObservation"
    normalised: bool | None = None  # whether its VecNormalize scales observations, if it has one
    masker: str = ""  # a wrapper whose action masks are not the game's
    reshaper: str = ""  # a wrapper that changes rewards, other than by normalising them
    masked: bool | None = None  # whether an agent that was watched here made only legal moves

    def show(self, fields: Ints) -> Any:
        """The batch that a vector env would give for these fields."""
        return reduce(lambda batch, step: step(batch), self.maps, fields)

    def show_each(self, fields: Ints) -> list[Any]:
        """The observation that a single env would give for each row of fields."""
        if self.maps and isinstance(last := self.maps[-1], Frozen):
            return last.each(replace(self, maps=self.maps[:-1]).show_each(fields))
        return unstack(self.show(fields))


def view_in(encoding: Encoding, table: Table) -> View:
    """The view of a bare env with this encoding."""
    maps = () if isinstance(encoding, Fields) else (encoding,)
    return View(table, encoding.space(), maps, encoding.words)


def view_for(agent: Recognised, view: View) -> View:
    """The env's view, or the encoding of its table that the agent was made for.

    Raises if the agent was made for another table, or under wrappers that this env lacks.
    """
    table = view.table
    if view.masker and agent.masked:
        raise PolicyError(
            f"plays under action masks, and those of {view.masker} are not the game's own",
            advice="write your rule into the policy, and evaluate it without that wrapper",
        )
    if agent.space is not None and not same_space(agent.space, view.space):
        if (encoding := encoding_with(agent.space, table)) is None:
            raise WrongTable(f"was trained on another env: {_difference(agent.space, view)}")
        view = replace(view_in(encoding, table), masked=view.masked)
    if agent.action_space not in (None, Discrete(table.layout.moves)):
        raise WrongTable(
            f"was trained on another env: its actions are {agent.action_space}, "
            f"and this table's are {Discrete(table.layout.moves)}"
        )
    cure = "evaluate it in Python, on the env that VecNormalize.load gives"
    if agent.normalised and not view.normalised:
        raise PolicyError("was trained on observations that VecNormalize had scaled", advice=cure)
    if agent.normalised is None and view.normalised is None:
        raise PolicyError(
            "was trained under VecNormalize, which may have scaled its observations",
            advice=f"{cure}. If only rewards were scaled, write single(agent, 'actions')",
        )
    return view


def _difference(own: Any, view: View) -> str:
    """Words for how the space that an agent was trained on differs from this view's."""
    spaces, here = f"it takes {own}, and this one gives {view.space}", view.table.layout
    if isinstance(own, Discrete):
        return f"it has {own.n:,} states, and this env gives {view.space} (see observation='index')"
    if not isinstance(own, MultiDiscrete):
        return f"{spaces}. If it was trained under wrappers, evaluate it on the env in them"
    with suppress(InputError):
        there = layout_of(tuple(own.nvec.ravel().tolist()))
        houses = zip(there.house._fields, there.house, here.house, strict=True)
        causes = [f"{name}={x!r}, not {y!r}" for name, x, y in houses if x != y]
        if there.kind is not here.kind:
            causes.append(f"{there.kind.__name__}s, not {here.kind.__name__}s")
        elif replace(there, house=here.house) != here:
            causes.append("another length or number of players")
        return f"its table had {' and '.join(causes) or 'no wrappers'} ({spaces})"
    return spaces
