"""`parse` on each kind of reply. Those marked as real are from SmolLM2 and Flan-T5 models."""

import pytest

from scc_env import Move
from scc_env.text import parse

REPLIES = {
    Move.KEEP: [
        *("KEEP.", r"\boxed{KEEP}", "\\boxed{ROLL}\n\n\\boxed{KEEP}"),  # real
        "KEEP. As the point is 11, the cargo is held by the player who threw first.",  # real
        "KEEP. The 5 is held by 1 player. This is a tie, so you can keep it.",  # real
        *(
            "keep",
            "**Keep**",
            "`KEEP`",
            '"Keep!"',
            "[keep]",
            "I\u2019ll keep it.",
            "I choose to keep",
        ),
        r"Two players are still to come, so \boxed{KEEP}",
        r"To roll averages 7, and 9 is more. \[ \boxed{\text{KEEP}} \]",
        r"$\boxed{\textbf{ Keep }}$",
        "<think>I could roll. \\boxed{ROLL}? No.</think>\n\nKeep.",
        "roll roll roll</think>KEEP",
        "[ROLL] at first sight, but on reflection [KEEP]",
        "[KEEP], with the dice [6, 5, 4, 6, 3]",
        "If I roll I may do worse.\n\n**Final answer:** KEEP",
        "Rolling is risky, so I keep.",
        "I will not roll, so I will keep.",
        "My first roll was good, and I have 2 rolls left. Keep.",
        "Keep. No need to gamble.",
        "\x08oxed{KEEP}",
        r"$\mathbb{E}[\text{ROLL}]$ is under 9, so I keep.",
        "EV [KEEP] = 9, EV [ROLL] = 7.9\n\nAnswer: KEEP",
        "An 11 is excellent. Rolling again would most likely lower it.\n\n**KEEP**",
        r"<thinking>Should I \boxed{ROLL}?</thinking><answer>KEEP</answer>",
        *("[THINK]maybe roll[/THINK]Keep it", "I'm keeping my 11."),
    ],
    Move.ROLL: [
        "So, the best move for this round is to throw ROLL.",  # real
        "So, the best strategy is to keep throwing.",  # real
        *("reroll", "Re-roll!", "ROLL again", "I'd better keep rolling.", "Stay in."),
        "Keep in mind that 4 is low. Roll.",
        "### Move: Roll",
        "[KEEP] at first sight, but on reflection [ROLL]",
        r"E[keep] = 4 and \[ \text{value of a roll} = 7 \], so [ROLL]",
        "To keep scores 3; I will reroll.",
        *("Don't keep; roll.", "Keeping loses. Therefore: ROLL", "I'm rolling again."),
        '{"reasoning": "If I keep, I lose", "move": "ROLL"}',
    ],
    Move.ROLL_LOW: [r"\boxed{ROLL_LOW}", r"\boxed{\text{ROLL\_LOW}}", "Reroll the lower die."],
    Move.SIT_OUT: [r"\boxed{SIT_OUT}", "I sit out.", "_Sit-out_", "[sit out]"],
    None: [
        *(
            "You have 1 throw left.\n\nROLL or KEEP?",
            "KEPT.",
            "Rolling:\n- The ship is 11.",
        ),  # real
        "You can't do ROLL, since the point is held, but you can't do KEEP.",  # real
        "So, if the result is ROLL, Player 2 will try to",  # real
        *("", "1", "I will not keep", "Don't roll.", "I won\u2019t keep this.", "Never keep"),
        *(
            "Should I keep?",
            "If I roll, I could get a",
            "Keep is a mistake.",
            "The first roll was 6",
        ),
        *("housekeeping", "controller", "Keep going", "- KEEP\n- ROLL", "Keep. No, do not keep."),
        "To keep gives 5. Rolling gives 7, which is more.",
        *("1. KEEP\n2. ROLL", "* KEEP\n* ROLL", "## Option 1: KEEP\nWe win 31% of the time, and"),
        *("I have 1 roll left.", "A fresh roll averages 7. I stand.", "I refuse to keep this."),
        *("The odds to roll higher are 8%.", "To keep things simple, let us compute"),
        "Keep the ship, captain and crew, and throw the cargo dice again.",
        "<think>I think I will keep",
        "<think>keep</think>",
        r"End your reply with your move: \boxed{ROLL} or \boxed{KEEP}.",
        r"\boxed{ROLL}, and not \boxed{KEEP}",
        *(r"\boxed{KEEP or ROLL}", r"\boxed{not KEEP}", r"[KEEP] \boxed{PASS}", "[ROLL/KEEP]"),
    ],
}


@pytest.mark.parametrize("move", REPLIES)
def test_a_reply_gives_its_move_or_in_doubt_none(move):
    assert {reply: parse(reply) for reply in REPLIES[move]} == dict.fromkeys(REPLIES[move], move)


def test_a_very_long_reply_is_read():
    assert parse("[ \\boxed{ <think> the move </think> " * 20_000 + "\n\\boxed{KEEP}") is Move.KEEP
