"""Playing with real dice: a policy's whole turn, and an episode that waits for the agent."""

from scc_env.dice import Dice
from scc_env.game import rules
from scc_env.game.rules import DICE, FULL_CREW, Faces, Round, Turn
from scc_env.observation import Situation, named, situation_of
from scc_env.policy import PolicyFunction
from scc_env.table import AGENT, Table

NEW_TURN = Turn()


def keeps(chance: float, dice: Dice) -> bool:
    """Settle a chance of KEEP. A sure answer draws nothing."""
    return chance > 0 and (chance >= 1 or dice.fraction() < chance)


def play_turn(policy: PolicyFunction, situation: Situation, dice: Dice, luck: float) -> int:
    """The score of one turn."""
    turn, captured = NEW_TURN, 0
    while True:
        turn = rules.throw(turn, dice.throw(DICE - captured, luck))
        captured, rolls_left, cargo = turn
        if not rolls_left:
            return cargo
        if captured == FULL_CREW and keeps(policy(named(turn + situation)), dice):
            return cargo


class Episode:
    """A game at a table, which stands still whenever the agent has thrown."""

    turn: Turn
    situation: Situation
    faces: Faces

    def __init__(self, table: Table, dice: Dice) -> None:
        self.table = table
        self.dice = dice
        contests = table.contests
        self.contest = contests[int(dice.fraction() * len(contests)) if len(contests) > 1 else 0]
        self.round = Round(self.contest.order)
        self.finished_rounds: list[Round] = []
        self.over = False
        self.reward = 0.0
        self._play_on()

    def act(self, keep: bool) -> None:
        """Keep or throw. Where there is nothing to keep, throw."""
        if keep and self.turn.has_choice:
            self.turn = rules.keep(self.turn)
        else:
            self._throw(self.turn)
        if not self.turn.rolls_left:
            self.round = self.round.after_turn(self.turn.cargo)
            self._play_on()

    def _throw(self, turn: Turn) -> None:
        faces = self.dice.throw(turn.dice_in_hand, self.table.luck)
        self.turn = rules.throw(turn, faces)
        self.faces = rules.showing(turn.captured, faces)

    def _play_on(self) -> None:
        """Play the others until the agent has made its next first throw, or the game is over."""
        table, contest, round_ = self.table, self.contest, self.round
        while True:
            for player in round_.order[len(round_.scores) :]:
                situation = situation_of(contest, round_)
                if player == AGENT:
                    self.round, self.situation = round_, situation
                    self._throw(NEW_TURN)
                    return
                policy, luck = table.opponents[player - 1], table.opponent_luck[player - 1]
                round_ = round_.after_turn(play_turn(policy, situation, self.dice, luck))
            self.finished_rounds.append(round_)
            self.contest = contest = contest.after_round(round_.scores)
            if contest.winners:
                break
            round_ = Round(contest.order)
        self.round, self.over = round_, True
        solo = table.game == "solo"
        self.reward = float(self.turn.cargo) if solo else rules.share(contest.winners, AGENT)
