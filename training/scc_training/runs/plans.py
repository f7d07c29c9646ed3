"""Turning a request into a plan of runs. Everything is checked before anything is written."""

import importlib.util
import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from scc_agents.loading.archive import read_members, read_model
from scc_agents.loading.loading import MODEL, RUN_RECORD
from scc_agents.loading.optional import require_torch
from scc_env import bots
from scc_env.checks import InputError, one_of, whole_number
from scc_env.settings import HOUSE_RULES
from scc_env.table import Table
from scc_env.variants import variant_named
from scc_training.learners.defaults import planned
from scc_training.learners.hyperparams import ALGORITHMS, checked, completed
from scc_training.runs.opponents import (
    has_changed,
    opponents_digest,
    opponents_in,
    opponents_sha256,
)
from scc_training.runs.record import Run, reading, run_folders, tables_for, versions
from scc_training.runs.request import OBJECT, Request, as_data

MAX_SEEDS = 1000
BUILT_IN = (*bots.NAMES, "nash")  # opponents whose names settle their play
USUAL_RULES = {rule.name: rule.default for rule in HOUSE_RULES}
FAR_UP = 1.25  # a run that is rounded up by more than this factor is worth a warning


@dataclass(frozen=True)
class Plan:
    """A run for each seed, all at the same tables."""

    runs: list[Run]
    tables: list[Table]
    done: Path | None = None  # the folder to resume, if it has no training left to do
    drops_curve: bool = False  # whether a resumed run's opponents may have changed


def plan_for(request: Request) -> Plan:
    """Plan the runs that a request asks for, or raise an `InputError` that says why not."""
    request = _with_full_names(request)
    plan = _resumed(request, request.resume) if request.resume else _new(request)
    if request.eval_freq is not None:
        whole_number(request.name("eval_freq"), request.eval_freq, 1)
    if not (request.callback is None or callable(request.callback)):
        raise InputError(f"callback= takes a function of one evaluation, not {request.callback!r}")
    if request.callback and len(plan.runs) > 1:
        raise InputError("callback= follows one seed: call train once for each")
    if request.tensorboard_log:
        require_torch(flag := request.name("tensorboard_log"))
        if not importlib.util.find_spec("tensorboard"):
            raise InputError(f"{flag} needs TensorBoard: pip install tensorboard")
    if (device := plan.runs[0].device) != "cpu" and plan.runs[0].algo != "q":
        from scc_training.learners.sb3_learner import require_device

        require_device(device)
    return plan


def warnings_for(request: Request, plan: Plan) -> Iterator[str]:
    """Yield a warning for each way in which the plan differs from the request."""
    run, unused = plan.runs[0], {}
    if request.out:
        unused["log_folder"] = f"{request.name('out')} names the folder"
    if run.algo == "q" and run.device != "cpu":
        unused["device"] = "Q-learning runs in NumPy"
    if plan.done:
        arguments = ("out", "log_folder", "tensorboard_log", "hyperparams", "device", "eval_freq")
        unused = dict.fromkeys(arguments, f"{plan.done} has finished and lacks only its report")
    for argument, why in unused.items():
        if getattr(request, argument):
            yield f"{request.name(argument)} has no effect, since {why}"

    if plan.drops_curve and not plan.done:
        yield (
            "the curve and best_model.zip start afresh, since the opponents cannot be proved to "
            f"play as they did. The earlier ones stay in {request.resume}"
        )

    steps = _hyperparams(request).get("n_timesteps")
    if request.hyperparams.get("n_timesteps", steps) != steps:
        flag = request.name("n_timesteps")
        yield f"the hyperparameter n_timesteps has no effect, since {flag} is given too"
    rollout = checked(run.algo, run.hyperparams).rollout
    asked = run.hyperparams["n_timesteps"] - run.timesteps
    made = math.ceil(asked / rollout) * rollout
    if made > FAR_UP * asked > 0 and (steps or not request.resume):
        yield (
            f"{asked:,} steps are rounded up to {made:,}, since a rollout takes {rollout:,}: "
            "lower the hyperparameter n_envs for a shorter run"
        )


def _new(request: Request) -> Plan:
    algo = request.algo or "ppo"
    env = request.env or variant_named("pot").env_id
    settings = request.env_kwargs
    tables = tables_for(env, settings)
    others = settings.keys() - {"players", "ties", *USUAL_RULES}
    if request.self_play and (others or tables[0].variant.why_no_equilibrium()):
        flag = request.name("self_play")
        raise InputError(f"{flag} takes the pot env, with only players, ties and house rules")
    first = whole_number(request.name("seed"), _or(request.seed, 0), 0)
    count = whole_number(request.name("seeds"), _or(request.seeds, 1), 1, MAX_SEEDS)
    chosen = planned(algo, _hyperparams(request), tables, count)
    run = Run(
        algo=algo,
        env=env,
        env_kwargs=as_data(settings),
        self_play=bool(request.self_play),
        hyperparams=asdict(chosen),
        seed=first,
        command=request.typed(),
        device=_or(request.device, "cpu"),
        resumed_from=None,
        status="running",
        timesteps=0,
        seconds=0.0,
        curve=[],
        tables=[table.settings() for table in tables],
        versions=versions(),
        opponents_digest=opponents_digest(tables) if "opponents" in settings else None,
        opponents_sha256=opponents_sha256(settings, tables) if "opponents" in settings else None,
    )
    return Plan([replace(run, seed=first + step) for step in range(count)], tables)


def _resumed(request: Request, source: Path) -> Plan:
    """Plan to continue each seed to its planned length, or for `n_timesteps` more steps."""
    source = source.parent if source.name == MODEL else source
    if not (source / RUN_RECORD).is_file():
        flag = request.name("resume")
        raise InputError(f"{flag} takes a run folder, and {source} has no {RUN_RECORD}")
    olds = {folder: Run.open(folder) for folder in run_folders(source)}
    first = next(iter(olds.values()))
    _require_same_task(request, first, len(olds))
    settings = first.env_kwargs | request.env_kwargs
    tables = _same_tables(request, first, settings)
    names = opponents_in(first.env_kwargs) + opponents_in(as_data(settings))
    latest = max(olds.values(), key=lambda old: len(old.curve))
    if names and latest.curve and has_changed(latest, tables):
        raise InputError(
            f"the opponents' play has changed since {source} was trained: restore "
            f"{', '.join(dict.fromkeys(first.tables[0]['opponents']))}, or start a new run"
        )
    runs = [_continued(request, tables, len(olds), folder, old) for folder, old in olds.items()]
    left = max(run.hyperparams["n_timesteps"] - run.timesteps for run in runs)
    done = source if left <= 0 and all(old.status == "finished" for old in olds.values()) else None
    sha256 = opponents_sha256(settings, tables)
    is_same = sha256 is not None and sha256 == first.opponents_sha256
    if is_same or all(str(name).lower() in BUILT_IN for name in names):
        return Plan(runs, tables, done)
    digest = opponents_digest(tables)
    runs = [replace(r, curve=[], opponents_digest=digest, opponents_sha256=sha256) for r in runs]
    return Plan(runs, tables, done, drops_curve=True)


def _continued(request: Request, tables: list[Table], seeds: int, folder: Path, old: Run) -> Run:
    given = completed(_hyperparams(request))
    with reading(folder):
        checked(old.algo, old.hyperparams)
    done = _steps_saved(folder / MODEL) if old.curve or (folder / MODEL).exists() else 0
    chosen = planned(old.algo, old.hyperparams | given, tables, seeds)
    for name in sorted(given.keys() & {"net_arch", "activation_fn"}):
        _require_same(name, as_data(getattr(chosen, name)), old.hyperparams.get(name))
    if "n_timesteps" in given:
        chosen = replace(chosen, n_timesteps=done + chosen.n_timesteps)
    return replace(
        old,
        hyperparams=asdict(chosen),
        command=request.typed(),
        device=_or(request.device, "cpu"),
        resumed_from=str(folder),
        timesteps=done,
        status="running",
        versions=versions(),
    )


def _steps_saved(model: Path) -> int:
    """Read the steps from the model, which is saved before run.json and may be ahead of it."""
    read_model(model)  # which refuses a damaged file by name
    steps = json.loads(read_members(model)["data"]).get("num_timesteps")
    return whole_number(f"num_timesteps in {model}", steps, 0)


def _require_same_task(request: Request, old: Run, seeds: int) -> None:
    """Refuse any argument that differs from what the run was started with."""
    was = vars(old) | {"seeds": seeds}
    asked = vars(request) | {"self_play": request.self_play or None}
    for name in ("algo", "env", "self_play", "seed", "seeds"):
        _require_same(request.name(name), _or(asked[name], was[name]), was[name])


def _same_tables(request: Request, old: Run, settings: dict[str, Any]) -> list[Table]:
    """Make a resumed run's tables again, and refuse any setting that has changed."""
    for each in opponents_in(settings):
        if isinstance(each, dict) and each.keys() == {OBJECT}:
            raise InputError(
                f"this run's opponent {each[OBJECT]!r} was a Python object: resume it from "
                "Python, and give the opponents again in env_kwargs"
            )
    tables = tables_for(old.env, settings)
    asked, was = _summary([table.settings() for table in tables]), _summary(old.tables)
    for name in asked:
        if name != "opponents" or name in request.env_kwargs:  # a later version may rename them
            _require_same(name, asked[name], was[name])
    return tables


def _summary(tables: list[dict[str, Any]]) -> dict[str, Any]:
    """Merge the settings of a run's tables, which differ only in size, into one dict."""
    first, last = tables[0], tables[-1]
    sizes = {"players": f"{first['players']}-{last['players']}"} if len(tables) > 1 else {}
    return first | {name: first.get(name, usual) for name, usual in USUAL_RULES.items()} | sizes


def _require_same(name: str, asked: object, was: object) -> None:
    if asked != was:
        raise InputError(
            f"a resumed run keeps its settings: {name} cannot become {asked!r} (it was {was!r})"
        )


def _with_full_names(request: Request) -> Request:
    """Check the learner and the env that a request names, and spell them as run.json does."""
    algo, env = request.algo, request.env
    if not isinstance(env, str | None):
        raise InputError("env= takes an id such as 'ShipCaptainCrew-v0', with env_kwargs to set it")
    algo = algo if algo is None else one_of(request.name("algo"), algo, list(ALGORITHMS))
    env = env if env is None else variant_named(env, request.name("env")).env_id
    return replace(request, algo=algo, env=env)


def _hyperparams(request: Request) -> dict[str, Any]:
    given, steps = request.hyperparams, request.n_timesteps
    return given if steps is None else given | {"n_timesteps": steps}


def _or(given: Any, default: Any) -> Any:
    return default if given is None else given
