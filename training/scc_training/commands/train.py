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
    add("-i", "--trained-agent", metavar="RUN", help="resume this run, in a new folder")
    add("-f", "--log-folder", metavar="DIR", help="default: logs")
    add("--out", metavar="DIR", help="the run folder itself")
    add("-tb", "--tensorboard-log", metavar="DIR", help="log evaluations and updates there")
    add("--eval-freq", type=literal, metavar="N", help="steps between evaluations")
    add("--device", help="for torch (default: cpu, the fastest for these networks)")
    add_table_flags(parser)
    parser.set_defaults(usual_algo=algo, command=command_line(["scc-train", *words]))
    return parser.run(_train, words)


def _train(args: argparse.Namespace) -> int:
    usual = args.usual_algo if args.trained_agent is None else None
    train(
        usual if args.algo is None else args.algo,
        args.env,
        env_kwargs=table_settings(args),
        n_timesteps=args.n_timesteps,
        hyperparams=cli.pairs("--hyperparams", args.hyperparams),
        self_play=args.self_play,
        seed=args.seed,
        seeds=args.seeds,
        resume=args.trained_agent,
        out=args.out,
        log_folder=args.log_folder,
        tensorboard_log=args.tensorboard_log,
        device=args.device,
        command=args.command,
        eval_freq=args.eval_freq,
    )
    return 0
