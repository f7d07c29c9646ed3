"""Train a learner on Ship, Captain, and Crew, save the run, and report how near optimal it is."""

import argparse
import importlib.util
import json
import math
import shlex
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from scc_agents.commands import cli
from scc_agents.commands.table_flags import add_table_flags, table_settings
from scc_agents.policies.archive import read_members, read_model
from scc_agents.policies.loading import MODEL, RUN_RECORD, load_table
from scc_env.checks import InputError, one_of, whole_number
from scc_env.table import Table
from scc_env.variants import variant_named
from scc_training.learners import hyperparams
from scc_training.report import publish
from scc_training.report.build import build_report
from scc_training.report.entrants import enter
from scc_training.runs import files
from scc_training.runs.launch import Job, launch
from scc_training.runs.record import Run, group_record, run_folders, tables_for

EXAMPLES = """\
  scc-train                             PPO at a table of four
  scc-train --algo q --players 2        tabular Q-learning, head to head
  scc-train --players 2-10 --seeds 5    five models, each for nine table sizes
  scc-train -i logs/ppo/ShipCaptainCrew-v0_1    resume a run"""
MAX_SEEDS = 1000

Plan = tuple[Run, Path | None]  # with the folder of the run that it resumes


def main(argv: Sequence[str] | None = None, algo: str = "ppo") -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = cli.Parser("scc-train", __doc__, EXAMPLES)
    add = parser.add_argument
    add("--algo", help=f"{', '.join(hyperparams.ALGORITHMS)} (default: {algo})")
    add("-n", "--n-timesteps", type=cli.literal, metavar="N", help="default: tuned for the learner")
    add("--hyperparams", nargs="+", action="extend", metavar="K:V", help="such as ent_coef:0.01")
    add("--self-play", action="store_true", help="train against the learner's own snapshots")
    add("--seed", type=cli.literal, metavar="N", help="default: 0")
    add("--seeds", type=cli.literal, metavar="N", help="train N seeds in parallel, from --seed up")
    add("-i", "--trained-agent", type=Path, metavar="RUN", help="resume this run, in a new folder")
    add("-f", "--log-folder", type=Path, default=Path("logs"), metavar="DIR", help="default: logs")
    add("--out", type=Path, metavar="DIR", help="the run folder itself")
    add("-tb", "--tensorboard-log", type=Path, metavar="DIR", help="log each grading there")
    add("--device", default="cpu", help="for torch (default: cpu, the fastest for these networks)")
    add_table_flags(parser)
    parser.set_defaults(usual_algo=algo, command=shlex.join(["scc-train", *words]))
    return parser.run(_train, words)


def _train(args: argparse.Namespace) -> int:
    plans = _resumed(args) if args.trained_agent else _new(args)
    first = plans[0][0]
    tables = tables_for(first.env, first.env_kwargs)
    _require_tools(args, first)
    folder, jobs = _claim_folders(args, plans)
    print(f"Training {first.algo} on {first.env}, saving to {cli.one_line(folder)}", flush=True)

    if stopped_by := launch(jobs, tables[0].variant.units):
        resume = cli.one_line(shlex.join(["scc-train", "-i", str(folder)]))
        print(f"Stopped and saved. To go on: {resume}")
        return 128 + stopped_by
    table = _report_table(first, tables)
    entrants = enter([str(folder)], table)
    publish(build_report(entrants, table, first.command, first.seed), folder)
    return 0


def _given_hyperparams(args: argparse.Namespace) -> dict[str, Any]:
    given = cli.pairs("--hyperparams", args.hyperparams)
    return given if args.n_timesteps is None else {**given, "n_timesteps": args.n_timesteps}


def _new(args: argparse.Namespace) -> list[Plan]:
    algo = one_of("--algo", args.algo or args.usual_algo, list(hyperparams.ALGORITHMS))
    env = variant_named(args.env or "pot", "--env").env_id
    settings = table_settings(args)
    tables = tables_for(env, settings)
    if args.self_play and (not tables[0].variant.any_size or settings.keys() - {"players", "ties"}):
        raise InputError("--self-play takes the pot env, with only --players and --ties to set it")
    if algo == "q" and math.prod(tables[0].layout.sizes) >= 2**63:
        raise InputError("this match has too many observations for a Q table: use ppo, a2c or dqn")
    exact = all(table.is_exact for table in tables)
    chosen = hyperparams.planned(algo, _given_hyperparams(args), len(tables), exact)
    seed = whole_number("--seed", 0 if args.seed is None else args.seed, 0)
    seeds = whole_number("--seeds", 1 if args.seeds is None else args.seeds, 1, MAX_SEEDS)
    run = Run(algo, env, settings, args.self_play, asdict(chosen), seed, args.command, args.device)
    run.tables = [table.settings() for table in tables]
    return [(replace(run, seed=seed + step), None) for step in range(seeds)]


def _resumed(args: argparse.Namespace) -> list[Plan]:
    """Each run goes on to the end of its plan, or for `-n` steps more."""
    source: Path = args.trained_agent
    source = source.parent if source.name == MODEL else source
    if not (source / RUN_RECORD).is_file():
        raise InputError(f"-i takes a run folder of scc-train, and {source} has no {RUN_RECORD}")
    plans: list[Plan] = []
    for folder in run_folders(source):
        old = Run.open(folder)
        _require_same_task(args, old)
        started = bool(old.curve) or (folder / MODEL).exists()
        done = 0
        if started:
            read_model(folder / MODEL)
            done = json.loads(read_members(folder / MODEL)["data"])["num_timesteps"]
        given = _given_hyperparams(args)
        for name in given.keys() & {"net_arch", "activation_fn"}:
            raise InputError(f"{name} cannot change when a run is resumed")
        chosen = hyperparams.planned(old.algo, old.hyperparams | given, len(old.tables), exact=True)
        if "n_timesteps" in given:
            chosen = replace(chosen, n_timesteps=done + chosen.n_timesteps)
        run = Run(
            *(old.algo, old.env, old.env_kwargs, old.self_play, asdict(chosen), old.seed),
            command=args.command,
            device=args.device,
            resumed_from=str(folder),
            timesteps=done,
            seconds=old.seconds,
            curve=old.curve,
            tables=old.tables,
        )
        plans.append((run, folder if started else None))
    if all(run.timesteps >= run.hyperparams["n_timesteps"] for run, _ in plans):
        raise InputError(f"{source} has finished: add -n STEPS to train it further")
    return plans


def _require_same_task(args: argparse.Namespace, old: Run) -> None:
    """A flag may repeat what the run was started with, but not change it."""
    asked = table_settings(args)
    was = {"algo": old.algo, "env": old.env, "self_play": old.self_play, **old.env_kwargs}
    if asked and [t.settings() for t in tables_for(old.env, old.env_kwargs | asked)] == old.tables:
        asked = {}
    asked["algo"] = args.algo and args.algo.lower()
    asked["env"] = args.env and variant_named(args.env, "--env").env_id
    asked["self_play"] = args.self_play or None
    if args.seeds is None:
        asked["seed"], was["seed"] = args.seed, old.seed
    for name, value in asked.items():
        if value is not None and value != was.get(name):
            raise InputError(
                f"a resumed run keeps its settings: {name} cannot become {value!r} "
                f"(it was {was.get(name, 'left to its default')})"
            )


def _require_tools(args: argparse.Namespace, run: Run) -> None:
    if args.tensorboard_log:
        if not importlib.util.find_spec("tensorboard"):
            raise InputError("-tb needs TensorBoard: pip install tensorboard")
        files.writable_folder(args.tensorboard_log)
    if run.device != "cpu":
        from scc_training.learners.deep import require_device

        require_device(run.device)


def _claim_folders(args: argparse.Namespace, plans: list[Plan]) -> tuple[Path, list[Job]]:
    first = plans[0][0]
    folder = args.out or files.numbered_folder(args.log_folder / first.algo, first.env)
    names = [f"seed_{run.seed}" for run, _ in plans] if len(plans) > 1 else [""]
    if len(plans) > 1:
        files.claim_for_run(folder, group_record(names))
    board = args.tensorboard_log
    board = board and files.numbered_folder(board / first.env, first.algo.upper())
    jobs = []
    for name, (run, earlier) in zip(names, plans, strict=True):
        files.claim_for_run(folder / name, run.record())
        jobs.append(Job(run, folder / name, earlier, board and board / name))
    return folder, jobs


def _report_table(run: Run, tables: list[Table]) -> Table:
    """Of a range of sizes, the nearest to four. A self-taught model meets the equilibrium."""
    table = min(tables, key=lambda each: abs(each.players - 4))
    if run.self_play:
        return load_table(table.variant, {**table.settings(), "opponents": "nash"})
    return table
