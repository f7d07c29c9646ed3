"""A small table on which a learner's faults show. `scc_agents.checkup` names them."""

from dataclasses import dataclass, replace

from scc_env.exact.model import ExactModel
from scc_env.game.rules import BEST_SCORE, Contest, Players
from scc_env.settings import REROLL, THROWS, TableSettings
from scc_env.variants.solo import Solo, SoloVariant
from scc_env.words import Units


@dataclass(frozen=True)
class Scaled(Solo):
    def payoff(self, player: int) -> float:
        # Errors above 1 would bias a right learner whose loss is Huber's, as many DQNs' is.
        return self.score / BEST_SCORE


class CheckupVariant(SoloVariant):
    """One turn alone, of five throws, for finding faults in a learner. Use a discount of 0.8.

    Each throw after the first pays 0.25, and the turn's end pays a twelfth of the score. A step
    that does not end the turn is truncated 40% of the time.
    """

    name, env_id = "checkup", "ShipCaptainCrewCheckup-v0"
    # Of the tables that were compared, these set the faults' values furthest apart. With a cost
    # that is not negative, learners keep at once, and little is left to bootstrap.
    house_rules = (THROWS._replace(default=5), REROLL)
    roll_cost, truncation = -0.25, 0.4
    units, achievement = Units(1, "", "reward"), "earns {}"
    value_note = "Values are those of a turn that is never truncated."

    def contest(self, table: TableSettings, order: Players) -> Contest:
        return Scaled(order)

    def goal(self, table: TableSettings) -> str:
        return (
            f"You play one turn alone. Each ROLL pays {-self.roll_cost}, and the turn's end pays "
            f"its score divided by {BEST_SCORE}. Make your average pay as high as you can."
        )

    def build_model(self, table: TableSettings) -> ExactModel:
        solo = super().build_model(table)
        return replace(solo, rewards=solo.rewards / BEST_SCORE)


CHECKUP = CheckupVariant()
