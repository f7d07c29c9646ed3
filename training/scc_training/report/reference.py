"""What all the policies in a report are measured against, worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scc_agents import NoExactModel, evaluate, solve
from scc_agents.evaluation.monte_carlo import Record, estimate, estimate_value, play_common_dice
from scc_agents.io.descriptions import describe_table
from scc_env import bots
from scc_env.game.rules import FULL_CREW, Move
from scc_env.observations.states import hands
from scc_env.policies.protocol import Policy
from scc_env.policies.tabulated import probs_of
from scc_env.sampling.memory import require_memory
from scc_env.table import Table
from scc_training.report.data import Entry, Figure, Report
from scc_training.report.table_sizes import resized
from scc_training.runs.record import versions

SIMULATED_TURNS = 40_000  # for each policy, which sets the default number of episodes
BYTES_TO_START, BYTES_A_MOVE = 400e6, 200  # at the peak, for each move of each state


def require_room_for_report(table: Table) -> None:
    """Refuse now, and not minutes into the work."""
    if table.is_exact:
        states = len(table.variant.states(table, table.seats, is_agent=True))
        needed = BYTES_TO_START + BYTES_A_MOVE * states * table.layout.moves
        what = f"a report at this table of {states:,} states"
        require_memory(what, {"the game's length or its throws": needed})


@dataclass(frozen=True, eq=False)
class Reference:
    """A table, its optimum, its bots and its dice. Each is worked out when first needed."""

    table: Table
    command: str = ""
    seed: int = 0
    episodes: int | None = None
    _versions: dict[str, str] = field(default_factory=versions, init=False)
    _references: dict[str, Entry] = field(default_factory=dict, init=False)

    @cached_property
    def games(self) -> int:
        """How many Monte Carlo episodes each policy plays."""
        turns = self.table.players * self.table.variant.usual_rounds(self.table)
        return self.episodes or min(max(SIMULATED_TURNS // turns, 100), 10_000)

    @cached_property
    def sizes(self) -> list[Table]:
        """The table with other numbers of players, smallest first."""
        return resized(self.table)

    @cached_property
    def _no_model(self) -> str | None:
        try:
            solve(self.table)
        except NoExactModel as error:
            return error.worded(advice="")
        return None

    @cached_property
    def _gap(self) -> float:
        return evaluate(bots.bar, self.table).regret

    @cached_property
    def _bar(self) -> Record:
        return self._played(bots.bar)

    def _played(self, policy: Policy) -> Record:
        """Common random numbers: a game's dice depend on the seed and its number alone."""
        return play_common_dice([policy], self.table, self.games, self.seed)[0]

    @property
    def reference_names(self) -> tuple[str, ...]:
        return (*bots.NAMES, "optimal") if self.table.is_exact else bots.NAMES

    def reference(self, name: str) -> Entry:
        """The entry of a bot, or of the optimum."""
        if name not in self._references:
            policy: Policy
            if name == "optimal":
                policy = solve(self.table).policy
                entry = Entry(name, "optimal", description="Plays as well as can be at this table.")
            else:
                policy = bots.get(name)
                entry = Entry(name, "bot", description=_described(policy, self.table))
            self.measure(entry, policy)
            self._references[name] = entry
        return self._references[name]

    def measure(self, entry: Entry, policy: Policy) -> None:
        """Fill in an entry's value: exactly if the table has a model, and else by Monte Carlo."""
        if self.table.is_exact:
            result = evaluate(policy, self.table)
            self.score(entry, result.value, result.regret)
        else:
            self.play(entry, policy)

    def score(self, entry: Entry, value: float, regret: float) -> None:
        """Fill in an exact value."""
        entry.value, entry.regret = value, regret
        entry.gap_closed = 1 - regret / self._gap if self._gap > 1e-12 else None

    def play(self, entry: Entry, policy: Policy) -> Record:
        """Fill in a Monte Carlo estimate, which is the entry's value unless it has an exact one."""
        record = self._bar if policy is bots.bar else self._played(policy)
        entry.simulated = Figure.of(estimate_value(record.rewards, self.table))
        swing = 0 if policy is bots.bar else self.table.variant.best_win(self.table)
        entry.over_bar = Figure.of(estimate(record.rewards - self._bar.rewards, swing))
        if entry.regret is None:
            entry.value, entry.interval = entry.simulated.value, entry.simulated.interval
        return record

    def report(self, entries: Sequence[Entry]) -> Report:
        """These entries among the bots."""
        table = self.table
        return Report(
            env=table.variant.env_id,
            game=table.variant.name,
            table=table.settings(),
            rules=describe_table(table.variant, table.settings()),
            optimal=solve(table).value if self.table.is_exact else None,
            no_model=self._no_model,
            fair_value=table.variant.fair_value(table) if table.opponents else None,
            policies=[*entries, *map(self.reference, self.reference_names)],
            head_to_head=None,
            curves=[],
            warnings=[],
            command=self.command,
            seed=self.seed,
            episodes=self.games,
            versions=self._versions,
        )


def _described(bot: bots.Bot, table: Table) -> str:
    """Alone there is no point to beat, so a bot that minds the point is told by what it keeps."""
    if table.opponents or "point" not in bot.description:
        return bot.description
    states = table.exact_model.states
    keeps = states.by_turn(probs_of(bot, states))[0, 0, FULL_CREW:, Move.KEEP]
    least = hands(table.house)[FULL_CREW + int(keeps.argmax())].cargo
    return "Alone, keeps any cargo." if keeps.all() else f"Alone, keeps {least} or more."
