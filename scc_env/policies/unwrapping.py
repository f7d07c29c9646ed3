"""Finding the table behind an environment, and the view of it that its wrappers give."""

import gc
import pickle
from dataclasses import replace
from functools import cache
from inspect import getattr_static
from typing import Any, Protocol

import cloudpickle
from gymnasium import Env, Wrapper
from gymnasium.vector import AsyncVectorEnv, VectorEnv, VectorWrapper

from scc_env.arrays import Ints
from scc_env.checks import InputError, PolicyError
from scc_env.observations.encodings import Encoding, Fields, encoding_with
from scc_env.policies.showing import View, view_in
from scc_env.policies.tabulated import same_table
from scc_env.policies.wrappers import alike, map_of, only_maps_rewards, passes_masks_on
from scc_env.table import Table

COMPARED_OBSERVATIONS = 32


class VecEnv(Protocol):
    """A vector env of Stable-Baselines3."""

    def get_attr(self, attr_name: str) -> list[Any]: ...


AnyEnv = Env[Any, Any] | VectorEnv[Any, Any, Any] | VecEnv | Table
"""One of our envs, single or vector, in Gymnasium's wrappers or in Stable-Baselines3's."""


def table_of(env: Any) -> Table:
    """The table behind an env. A policy that is to play there must go through `adapt` first."""
    return env if isinstance(env, Table) else view_of(env).table


def view_of(env: Any) -> View:
    """An env's view. Raises if it is not ours, or has a wrapper that may change the game."""
    if isinstance(env, View):
        return env
    if isinstance(env, Table):
        return view_in(Fields(env), env)
    space = getattr(env, "single_observation_space", getattr(env, "observation_space", None))
    if isinstance(env, Wrapper | VectorWrapper) or hasattr(env, "venv"):
        step, inner = map_of(env), view_of(env.venv if hasattr(env, "venv") else env.env)
        name = type(env).__name__
        if not passes_masks_on(env, inner.table.layout.moves):
            inner = replace(inner, masker=name)
        if only_maps_rewards(env):
            inner = replace(inner, reshaper=name)
        if hasattr(type(env), "normalize_obs"):
            inner = replace(inner, normalised=inner.normalised or step is not None)
        if step is None or space is None:
            return inner
        words = f"{inner.words}{' and' if ' through ' in inner.words else ' through'} {name}"
        return replace(inner, space=space, maps=(*inner.maps, step), words=words)
    # Statically, since other libraries' wrappers may change the game and pass attributes on.
    if getattr_static(env, "table", None) is not None and isinstance(env.table, Table):
        if getattr(env, "max_episode_steps", None) is not None:
            raise InputError(
                "max_episode_steps cuts games short, so exact values would not hold",
                advice="pass an env without it",
            )
        encoding = getattr(env, "encoding", None) or encoding_with(space, env.table)
        return view_in(encoding or Fields(env.table), env.table)
    if getattr_static(env, "envs", None):
        return _shared([view_of(each) for each in env.envs], env)
    if views := _remote_views(env):
        return _first(views, env)
    if hasattr(env, "gymnasium_env"):  # scc_env.gymnax's, whose wrappers pass attributes on
        return view_of(env.gymnasium_env(env))
    raise InputError(
        f"expected a Ship, Captain, and Crew env, as gymnasium.make returns it, not {env!r}"
    )


def _shared(views: list[View], env: object) -> View:
    """The one view of a vector env's members, whose wrappers may each have their own statistics."""
    first = _first(views, env)
    if all(isinstance(step, Encoding) for view in views for step in view.maps):
        return first

    def show(fields: Ints) -> Any:
        _require_alike([view.show(_some(fields)) for view in views], env)
        return first.show(fields)

    return replace(first, maps=(show,))


def _first(views: list[View], env: object) -> View:
    """The view of a vector env's first member. Raises if the members' tables differ."""
    first, *others = views
    if not all(same_table(first.table, v.table) and first.space == v.space for v in others):
        raise InputError(f"the envs in this {type(env).__name__} differ: pass one of them")
    masker, reshaper = max(v.masker for v in views), max(v.reshaper for v in views)
    return replace(first, masker=masker, reshaper=reshaper)


def _some(fields: Ints) -> Ints:
    return fields[:: -(-len(fields) // COMPARED_OBSERVATIONS)]


def _require_alike(batches: list[Any], env: object) -> None:
    if not all(alike(batches[0], batch) for batch in batches[1:]):
        raise PolicyError(
            "show one observation in different ways",
            subject=f"the wrappers in this {type(env).__name__}",
            advice="pass one of its envs",
        )


def _remote_views(env: Any) -> list[View]:
    """The views of envs that live in other processes, where their wrappers do the mapping."""
    if isinstance(env, AsyncVectorEnv):
        call = env.call
    elif getattr_static(env, "env_method", None):
        call = env.env_method
    else:
        return []
    if not all(call("has_wrapper_attr", "_apply")):  # any error would end the workers
        return []
    names = tuple(call("__str__"))

    def ask(fields: Ints | None) -> list[Any]:
        answers = [pickle.loads(each) for each in call("_apply", _answer, names, fields)]
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
        return answers

    def show(fields: Ints) -> Any:
        _require_alike(ask(_some(fields)), env)
        return ask(fields)[0]

    return [replace(view, maps=(show,) if mapped else ()) for view, mapped in ask(None)]


def _answer(base: Env[Any, Any], names: tuple[str, ...], fields: Ints | None) -> bytes:
    """In a worker: describe the env that prints as one of `names`, or show it these fields."""
    try:
        view = view_of(_wrapped(base, names))
        described = replace(view, maps=()), bool(view.maps)
        return bytes(cloudpickle.dumps(described if fields is None else view.show(fields)))
    except Exception as error:
        return pickle.dumps(error if isinstance(error, InputError) else InputError(repr(error)))


@cache
def _wrapped(base: Env[Any, Any], names: tuple[str, ...]) -> Env[Any, Any]:
    """The outermost wrapper around a worker's bare env, which has no link back to it."""
    wrappers = [each for each in gc.get_objects() if Wrapper in type(each).__mro__]
    envs = [base]
    for env in envs:
        envs.extend([each for each in wrappers if vars(each).get("env") is env])
    return [env for env in envs if str(env) in names][-1]
