"""`single` and `batched`, by which a user says outright how an agent is to be read."""

from dataclasses import dataclass
from typing import Any, get_args

from scc_env.checks import InputError, one_of
from scc_env.policies.recognised import Output
from scc_env.words import name_of


@dataclass(frozen=True, repr=False)
class Declared:
    """An agent with the arguments that it was given to `single` or `batched` with."""

    function: Any
    output: Output
    greedy: bool
    masked: bool | None = None
    takes_batch: bool = True

    def __repr__(self) -> str:
        options = f"output={self.output!r}, greedy={self.greedy}, masked={self.masked}"
        return f"{'batched' if self.takes_batch else 'single'}({self.name}, {options})"

    @property
    def name(self) -> str:
        return name_of(self.function)


def single(
    function: Any, output: str = "actions", greedy: bool = False, masked: bool | None = None
) -> Declared:
    """Make an agent of a function from one observation, as the env gives it, to `output`.

    `output` is `"actions"`, or for each action `"probs"`, `"logits"` or `"values"`. Probabilities
    and logits are evaluated as the mix that they describe, unless `greedy`. `masked=True` passes
    over illegal moves, and `masked=False` plays them as ROLL. A torch module is handed tensors. A
    table or a model may stand in place of the function.

        evaluate(single(lambda state: q[state], output="values"), env)
    """
    return _declared(function, output, greedy, masked, takes_batch=False)


def batched(
    function: Any, output: str, greedy: bool = False, masked: bool | None = None
) -> Declared:
    """Make an agent of a function from a batch of observations to `output`, as in `single`.

    evaluate(batched(actor, output="logits"), env)
    """
    return _declared(function, output, greedy, masked, takes_batch=True)


def _declared(
    function: Any, output: str, greedy: bool, masked: bool | None, takes_batch: bool
) -> Declared:
    known: Output = one_of("output", output, get_args(Output))
    if masked not in (None, True, False):
        raise InputError(f"masked must be True, False or None, not {masked!r:.80}")
    return Declared(function, known, bool(greedy) or known == "values", masked, takes_batch)
