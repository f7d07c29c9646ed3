"""Finding out whether a plain function takes the named observation, or the env's own."""

from collections.abc import Callable
from copy import copy
from typing import Any, Literal

import numpy as np

from scc_env.arrays import Floats
from scc_env.checks import PolicyError
from scc_env.global_generators import global_generators_kept
from scc_env.observations.layout import AnyObservation
from scc_env.policies.recognised import Form
from scc_env.policies.showing import View

Use = Literal["name", "key", "whole"]
_WATCHED = (
    *("__getattribute__", "__hash__", "__getitem__", "__iter__"),
    *("__len__", "__eq__", "__repr__", "__contains__"),
)


class Used(BaseException):
    """Stops a function as it reads a field by name, or uses the observation as a key."""

    def __init__(self, use: Use) -> None:
        self.use = use


class Spy:
    """Wraps a function, and hands it named observations that note how they are used.

    The function may keep those observations, so they act as plain ones outside a call.
    """

    def __init__(self, function: Callable[[Any], Any], kind: Any) -> None:
        self.use: Use | None = None
        self._function, self._in_call = function, False
        names = {*kind._fields, "_asdict", "_fields", "_replace", "high"}

        def noting(name: str) -> Callable[..., Any]:
            def method(observation: Any, *args: Any) -> Any:
                if self._in_call:
                    if name == "__hash__" or (name == "__getattribute__" and args[0] in names):
                        raise Used("key" if name == "__hash__" else "name")
                    self.use = "whole"
                return getattr(kind, name)(observation, *args)

            return method

        methods = {name: noting(name) for name in _WATCHED}
        methods["__reduce_ex__"] = lambda observation, _: (copy, (kind(*observation),))
        self._kind = type(kind.__name__, (kind,), methods)

    def __call__(self, observation: AnyObservation) -> Any:
        self._in_call = True
        try:
            return self._function(tuple.__new__(self._kind, observation))
        finally:
            self._in_call = False


def form_of_function(
    function: Callable[[Any], Any],
    kind: Any,
    ask: Callable[[Form, Callable[[Any], Any]], Floats],
    view: View,
) -> Form:
    """NAMED or ONE, by how a function answers at every choice. Raises if either could be meant.

    `kind` is the class of the named observation, `ask` puts all the choices to a function in one
    form, and `view` is the env's.
    """

    raised = set()  # the forms in which it raised, as against giving a wrong answer

    def tried(form: Form, asked: Callable[[Any], Any] = function) -> Floats | None:
        try:
            with global_generators_kept():  # Both forms get the same luck.
                return ask(form, asked)
        except PolicyError as error:
            raised.update([form] if error.__cause__ else [])
            return None

    spy = Spy(function, kind)
    try:
        named, use = tried(Form.NAMED, spy), spy.use
    except Used as used:
        named, use = None, used.use
    if use == "name" or (use is None and named is not None):
        return Form.NAMED
    own = tried(Form.ONE)
    if use == "key" and not _varies(own):  # A defaultdict gains whatever key it is asked for.
        named = tried(Form.NAMED)
    if own is None:  # If neither works, the likelier form is asked again, and gives the error.
        is_likelier = Form.ONE not in raised or (Form.NAMED in raised and view.maps)
        return Form.ONE if named is None and is_likelier else Form.NAMED
    if named is None or _varies(own) > _varies(named):
        return Form.ONE
    if _varies(named) > _varies(own) or np.allclose(named, own, rtol=0, atol=1e-6):
        return Form.NAMED
    raise PolicyError(
        f"answers differently on the named observation and on the env's own ({view.words})",
        advice="for the env's own, write single(agent, 'probs'). "
        "For the named one, read a field by name, such as obs.cargo",
    )


def _varies(probs: Floats | None) -> bool:
    return probs is not None and bool((probs != probs[0]).any())
