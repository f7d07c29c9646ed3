"""Train a learner on Ship, Captain, and Crew, save the run, and report how near optimal it is."""

import argparse
import sys
from collections.abc import Sequence

from scc_agents.io.parsing import literal
from scc_agents.io.terminal import command_line
from scc_training.commands import cli
from scc_training.commands.table_flags import add_table_flags, table_settings
from scc_training.learners import hyperparams
from scc_training.training import train

EXAMPLES = """\
  scc-train                             PPO at a table of four
  scc-train --algo q --players 2        tabular Q-learning, head to head
  scc-train --players 2-10 --seeds 5    five models, each for nine table sizes
  scc-train -i logs/ppo/ShipCaptainCrew-v0_1    resume a run"""
PASSED_ON = (  # the flags that `train` takes as they are
    *("env", "n_timesteps", "self_play", "seed", "seeds", "resume", "out", "log_folder"),
    *("tensorboard_log", "device", "command", "eval_freq"),
)


def main(argv: Sequence[str] | None = None, algo: str = "ppo") -> int:
    """Run `scc-train`. `algo` is the learner of a new run that names none."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = cli.Parser("scc-train", __doc__, EXAMPLES)
    add = parser.add_argument
    add("--algo", help=f"{', '.join(hyperparams.ALGORITHMS)} (default: {algo})")
    add("-n", "--n-timesteps", type=literal, metavar="N", help="default: tuned for the learner")
    add("--hyperparams", nargs="+", action="extend", metavar="K:V", help="such as ent_coef:0.01")
    add("--self-play", action="store_true", help="train against the learner's own snapshots")
    add("--seed", type=literal, metavar="N", help="default: 0")
    add("--seeds", type=literal, metavar="N", help="train N seeds in parallel, from --seed up")
    add("-i", "--trained-agent", dest="resume", metavar="RUN", help="resume RUN, in a new folder")
    add("-f", "--log-folder", metavar="DIR", help="default: logs")
    add("--out", metavar="DIR", help="the run folder itself")
    add("-tb", "--tensorboard-log", metavar="DIR", help="log evaluations and updates there")
    add("--eval-freq", type=literal, metavar="N", help="steps between evaluations")
    add("--device", help="for torch (default: cpu, the fastest for these networks)")
    add_table_flags(parser)
    parser.set_defaults(usual_algo=algo, command=command_line(["scc-train", *words]))
    return parser.run(_train, words)


def _train(args: argparse.Namespace) -> int:
    usual = args.usual_algo if args.resume is None else None
    train(
        usual if args.algo is None else args.algo,
        env_kwargs=table_settings(args),
        hyperparams=cli.pairs("--hyperparams", args.hyperparams),
        **{name: getattr(args, name) for name in PASSED_ON},
    )
    return 0
