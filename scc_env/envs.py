"""The Gymnasium environments, one class for each id."""

from collections.abc import Sequence

from scc_env.base_env import TableEnv
from scc_env.engine.table_setup import seat_opponents
from scc_env.policies.adapting import Agent
from scc_env.variants.checkup import CHECKUP
from scc_env.variants.match import MATCH
from scc_env.variants.night import NIGHT
from scc_env.variants.pot import POT
from scc_env.variants.race import RACE
from scc_env.variants.solo import SOLO

Opponents = Agent | str | Sequence[Agent | str]  # one for all, or one for each


class ShipCaptainCrewEnv(TableEnv):
    """`ShipCaptainCrew-v0`: one pot of the dice game Ship, Captain, and Crew, through any ties.

    ## Description
    Each player has three throws of five dice to set aside a 6, a 5 and a 4, in that order. The
    other two dice are then the cargo, which may be kept as the score or thrown again. The best
    score of the round wins the pot. Opponents play inside `reset` and `step`.

    ## Action Space
    `Discrete(2)`: 0 rolls and 1 keeps. `reroll="either"` adds 2, which throws the lower cargo die.
    An illegal action rolls. `info["action_mask"]` marks the legal ones.

    ## Observation Space
    `MultiDiscrete([4, 3, 13, 13, 21, 20, 20])`:

    | Field      | Meaning                                           |
    |------------|---------------------------------------------------|
    | captured   | 0 none, 1 ship, 2 ship and captain, 3 a full crew |
    | rolls_left | throws left in this turn                          |
    | cargo      | 2 to 12, or 0 without a full crew                 |
    | point      | the best score of the round so far                |
    | leaders    | how many players hold the point                   |
    | before     | players who throw earlier in the round            |
    | after      | players still to throw                            |

    `reroll="either"` adds `high`, the higher cargo die. `observation="features"` gives a `Box` for
    networks instead, and `observation="index"` a `Discrete` for tabular methods.

    ## Rewards
    0 until the end, and then the agent's share of the pot: 1 for a win, and 0 for a loss.

    ## Episode End
    It terminates when the pot is won, or the agent is out of a playoff. It is never truncated.

    ## Arguments
    - `players`: 2 to 20, and 4 unless `opponents` is a list. `seat`: 0 throws first; None draws it.
    - `opponents`: a bot's name or any agent, for all or as a list.
    - `ties`: `"ride"` replays the round, `"playoff"` replays it among the best, `"split"` shares.
    - `luck`, `opponent_luck`: from -1 to 1, how far the dice lean to high faces.
    - `throws`, `reroll`: the house rules.

    ## Version History
    - v0: the first version.
    """

    def __init__(
        self,
        players: int | None = None,
        seat: int | None = None,
        opponents: Opponents = "bar",
        ties: str = "ride",
        luck: float = 0.0,
        opponent_luck: float | Sequence[float] = 0.0,
        render_mode: str | None = None,
        *,
        throws: int = 3,
        reroll: str = "both",
        observation: str = "fields",
    ) -> None:
        table = seat_opponents(
            POT,
            observation,
            players=players,
            seat=seat,
            opponents=opponents,
            ties=ties,
            luck=luck,
            opponent_luck=opponent_luck,
            throws=throws,
            reroll=reroll,
        )
        super().__init__(table, render_mode, observation)


class SoloEnv(TableEnv):
    """`ShipCaptainCrewSolo-v0`: one turn alone.

    Actions, observations and arguments are as in `ShipCaptainCrewEnv`, with the round's fields at
    0. The episode terminates with the turn, and the one reward is its score: 0, or 2 to 12.

    v0 is the first version.
    """

    def __init__(
        self,
        luck: float = 0.0,
        render_mode: str | None = None,
        *,
        throws: int = 3,
        reroll: str = "both",
        observation: str = "fields",
    ) -> None:
        table = seat_opponents(SOLO, observation, luck=luck, throws=throws, reroll=reroll)
        super().__init__(table, render_mode, observation)


class MatchEnv(TableEnv):
    """`ShipCaptainCrewMatch-v0`: a fixed number of `rounds`, whose scores add up.

    Actions and arguments are as in `ShipCaptainCrewEnv`, with two players by default. Observations
    add `rounds_left` and the lead over each opponent, which the array shifts up to start at 0.
    The one reward comes after the last round: 1 for the best total, shared on a tie.

    v0 is the first version.
    """

    def __init__(
        self,
        rounds: int = 5,
        players: int | None = None,
        seat: int | None = None,
        opponents: Opponents = "steady",
        luck: float = 0.0,
        opponent_luck: float | Sequence[float] = 0.0,
        render_mode: str | None = None,
        *,
        throws: int = 3,
        reroll: str = "both",
        observation: str = "fields",
    ) -> None:
        table = seat_opponents(
            MATCH,
            observation,
            rounds=rounds,
            players=players,
            seat=seat,
            opponents=opponents,
            luck=luck,
            opponent_luck=opponent_luck,
            throws=throws,
            reroll=reroll,
        )
        super().__init__(table, render_mode, observation)


class RaceEnv(TableEnv):
    """`ShipCaptainCrewRace-v0`: scores add up until a round ends with a total of `target` or more.

    Actions and arguments are as in `ShipCaptainCrewEnv`, with two players by default. Observations
    add the agent's `total` and each opponent's. The one reward comes at the end: 1 for the best
    total, shared on a tie.

    v0 is the first version.
    """

    def __init__(
        self,
        target: int = 50,
        players: int | None = None,
        seat: int | None = None,
        opponents: Opponents = "steady",
        luck: float = 0.0,
        opponent_luck: float | Sequence[float] = 0.0,
        render_mode: str | None = None,
        *,
        throws: int = 3,
        reroll: str = "both",
        observation: str = "fields",
    ) -> None:
        table = seat_opponents(
            RACE,
            observation,
            target=target,
            players=players,
            seat=seat,
            opponents=opponents,
            luck=luck,
            opponent_luck=opponent_luck,
            throws=throws,
            reroll=reroll,
        )
        super().__init__(table, render_mode, observation)


class NightEnv(TableEnv):
    """`ShipCaptainCrewNight-v0`: so many `pots` in a row, played for chips. Ties ride.

    Actions are `Discrete(4)`: those of `ShipCaptainCrewEnv`, and 3, which sits a riding pot out.
    That question shows with all the turn's throws left, and any other action antes again.
    Observations add `rides` and `pots_left`. Each round's reward is its winnings less its ante, in
    antes. The episode terminates with the last pot. `start` is `"winner"` or `"rotate"`.

    v0 is the first version.
    """

    def __init__(
        self,
        pots: int = 10,
        start: str = "winner",
        players: int | None = None,
        seat: int | None = None,
        opponents: Opponents = "bar",
        luck: float = 0.0,
        opponent_luck: float | Sequence[float] = 0.0,
        render_mode: str | None = None,
        *,
        throws: int = 3,
        reroll: str = "both",
        observation: str = "fields",
    ) -> None:
        table = seat_opponents(
            NIGHT,
            observation,
            pots=pots,
            start=start,
            players=players,
            seat=seat,
            opponents=opponents,
            luck=luck,
            opponent_luck=opponent_luck,
            throws=throws,
            reroll=reroll,
        )
        super().__init__(table, render_mode, observation)


class CheckupEnv(TableEnv):
    """`ShipCaptainCrewCheckup-v0`: a turn of five throws, for finding faults in a learner.

    Actions and observations are as in `SoloEnv`. Each throw after the first pays 0.25, and the
    turn's end pays a twelfth of the score. A step that does not end the turn is truncated with
    probability 0.4. Learn with a discount of 0.8, and hand the result to `scc_agents.checkup`.

    v0 is the first version.
    """

    def __init__(
        self,
        luck: float = 0.0,
        render_mode: str | None = None,
        *,
        throws: int = 5,
        reroll: str = "both",
        observation: str = "fields",
    ) -> None:
        table = seat_opponents(CHECKUP, observation, luck=luck, throws=throws, reroll=reroll)
        super().__init__(table, render_mode, observation)
