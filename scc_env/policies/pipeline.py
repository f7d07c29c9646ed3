"""Taking a recognised agent through the last three steps: show, ask and read.

An agent is defined by what it does with one observation. It is asked in batches only once a batch
has given the same answers.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.checks import ImpurePolicy, InputError, PolicyError, WrongTable
from scc_env.observations.actions import Answer
from scc_env.observations.layout import AnyObservation, Layout, Row
from scc_env.observations.states import legal_at
from scc_env.policies import guards
from scc_env.policies.answers import read
from scc_env.policies.asking import modes_kept, without_state
from scc_env.policies.functions import form_of_function
from scc_env.policies.protocol import Adapted, Policy, PurePolicy
from scc_env.policies.recognised import BatchPolicy, Form, Recognised, Transcript
from scc_env.policies.showing import View
from scc_env.policies.trials import trial_choices
from scc_env.words import name_of

BATCH = 2**16  # rows that are asked about at once
SAME = 1e-6  # Probabilities that differ by less are the same answer.
SAME_IN_A_BATCH = 1e-4  # A network rounds differently in a batch, by up to about this much.
ROUNDING = 0.02  # How far half-precision probabilities may move with the size of a batch.
NEAR_TIES = 0.005  # The share of choices at which such rounding may change a greedy move.
_CERTAIN = {moves: np.eye(moves).tolist() for moves in (2, 3, 4)}


class Pipeline(Adapted):
    """A user's agent in this process. With no view, it is a function of the named observation."""

    def __init__(
        self, source: Any, agent: Recognised, layout: Layout, view: View | None = None
    ) -> None:
        self.source, self.name, self.layout, self.view = source, name_of(source), layout, view
        self.pure, self.remembers, self._agent = agent.pure, agent.remembers, agent
        # Whoever must know which row is being asked about can set this.
        self.track: Callable[[Ints, Iterable[Any]], Iterable[Any]] | None = None
        self._alone = agent.forms[0] if len(agent.forms) == 1 or agent.pure else None
        self._batches = agent.forms[0] is Form.BATCH_OF_ONE  # A batch is all that it takes.

    def __repr__(self) -> str:
        return f"<policy {self.name!r}>"

    def __deepcopy__(self, memo: object) -> "Pipeline":
        return self  # An env's spec copies its arguments, and the view may hold another env.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pipeline) and other.source is self.source

    def __hash__(self) -> int:
        return id(self.source)

    def __call__(self, observation: AnyObservation) -> Answer:
        if hasattr(observation, "_fields") and self.on_names:
            return self.on_names(observation)
        return super().__call__(observation)

    @property
    def read_as(self) -> str:
        if self.view is None or self._takes_names:
            return "a function, on the named observation"
        return f"{self._agent.kind}, on {self.view.words}"

    @property
    def is_function(self) -> bool:
        return Form.BATCH not in self._agent.forms or self._takes_names

    @property
    def transcript(self) -> Transcript | None:
        with blaming(self.name):
            return self._agent.transcript() if self._agent.transcript else None

    @property
    def on_names(self) -> Policy | None:
        """The agent's own function, if it takes the named observation and so plays any table."""
        return self._agent.answer if self._takes_names else None

    @property
    def _takes_names(self) -> bool:
        return Form.NAMED in self._agent.forms and self._form() is Form.NAMED

    @property
    def sampled(self) -> "Pipeline | None":
        """The same model drawing its actions, if it is a loaded network that can."""
        model = getattr(self.source, "sampled", None)
        if not isinstance(model, BatchPolicy):
            return None
        agent = replace(self._agent, kind=model.kind, answer=model.answer)
        return Pipeline(model, agent, self.layout, self.view)

    def probs(self, rows: Ints) -> Floats:
        return self._in_blocks(rows, Form.BATCH if self._batches else self._form(rows))

    def checked_probs(self, rows: Ints) -> Floats:
        agent = self._agent
        with blaming(self.name):
            if agent.check and self.view:
                agent.check(self.view.show(self.layout.encode(rows)))
            if agent.pure:
                return self.probs(rows)
            alone, has_drawn = self._form(rows, are_all=True), guards.watch_generators(self.source)
            probs = None if self.is_function else self._from_batches(rows, alone)
            self._batches = probs is not None
            probs = self._in_blocks(rows, alone) if probs is None else probs
            self._require_repeats(rows, probs, Form.BATCH if self._batches else alone, has_drawn())
            return probs

    def play(self, row: Row, state: Any = None) -> tuple[Sequence[float], Any]:
        if (form := self._alone or self._form(np.array([row]))) is not Form.NAMED:
            rows = np.array([row])
            answers, state = self._answers(rows, form, state)
        else:  # This is the usual opponent, so its usual answer takes a short cut.
            observation = self.layout.named(row)
            try:
                answer = self._agent.answer(observation)
            except (Exception, SystemExit) as error:
                raise self._raised(error, observation) from error
            if type(answer) in (bool, int, float) and answer in (0, 1):
                return _CERTAIN[self.layout.moves][int(answer)], None
            rows, answers = np.array([row]), [answer]
        with blaming(self.name):
            return read(self._agent, form, answers, rows, self.layout)[0].tolist(), state

    def _form(self, rows: Ints | None = None, are_all: bool = False) -> Form:
        """The form in which it takes one observation, found when it is first asked about rows.

        One row settles that for a model. A plain function is tried on all of a table's choices.
        """
        if self._alone is None:
            assert self.view is not None
            is_plain = self._agent.forms[0] is Form.NAMED
            if rows is None or (is_plain and not are_all):
                rows = trial_choices(self.view.table, few=not is_plain)
            with blaming(self.name):
                self._alone = self._found_form(rows, self.view)
        return self._alone

    def _found_form(self, rows: Ints, view: View) -> Form:
        agent = self._agent
        if agent.forms[0] is Form.NAMED:
            kind = type(self.layout.named(rows[0].tolist()))

            def ask(form: Form, function: Any) -> Floats:
                return self._ask(rows, form, replace(agent, answer=function))

            return form_of_function(agent.answer, kind, ask, view)
        errors = []
        for form in agent.forms:
            try:  # Whether it is masked has no bearing on what it takes.
                self._ask(rows[[0, 0]], form, replace(agent, masked=False))
            except ImpurePolicy:
                return form
            except PolicyError as error:
                errors.append(error)
            else:
                return form
        if self._batches:
            return Form.BATCH
        alone, in_a_batch = errors[:2]
        if alone.__cause__ and in_a_batch.__cause__ and alone.cause != in_a_batch.cause:
            alone.advice = f"given a batch instead, it {in_a_batch.cause}"
        # A wrong answer got further than an exception, so its error says more.
        raise min(errors, key=lambda error: error.__cause__ is not None)

    def _from_batches(self, rows: Ints, alone: Form) -> Floats | None:
        """Its answers in batches, or None if it takes none or answers differently in one."""
        try:
            probs = self._in_blocks(rows, Form.BATCH)
        except PolicyError:
            if alone is Form.ONE:
                return None
            raise
        picks = guards.asked_alone(probs)
        if abs(self._ask(rows[picks], alone) - probs[picks]).max() < SAME_IN_A_BATCH:
            return probs
        if alone is Form.ONE:
            return None
        # It takes only batches, and no one size of batch defines it. So all sizes must agree.
        self._require_repeats(rows, probs, Form.BATCH, is_suspect=False)
        differs = abs(self._ask(rows, alone) - probs).max(axis=1) > ROUNDING
        if alone is Form.BATCH or differs.mean() > NEAR_TIES:
            raise PolicyError(
                "answers differently in a batch and one at a time, as for "
                f"{self.layout.named(rows[differs.argmax()].tolist())}",
                advice="look for a softmax, a mean or an argmax over the batch's axis, such as "
                "dim=0. If it takes one observation, use single() in place of batched()",
            )
        return None

    def _require_repeats(self, rows: Ints, probs: Floats, form: Form, is_suspect: bool) -> None:
        count = min(len(rows), BATCH) if form is Form.BATCH else len(rows)
        for picks in guards.second_asks(count, form is Form.BATCH, is_suspect):
            differs = abs(self._ask(rows[picks], form) - probs[picks]).max(axis=1) > SAME
            if differs.any():
                observation = self.layout.named(rows[picks[differs.argmax()]].tolist())
                raise guards.impure(f"it gave two answers to {observation}")

    def _in_blocks(self, rows: Ints, form: Form) -> Floats:
        blocks = (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))
        return np.vstack([self._ask(block, form) for block in blocks])

    def _ask(self, rows: Ints, form: Form, agent: Recognised | None = None) -> Floats:
        """Show, ask and read, for an agent that keeps no state."""
        agent = agent or self._agent
        with blaming(self.name):
            answers, state = self._answers(rows, form, agent=agent)
            if state is not None:
                raise guards.impure("its predict() returns a state")
            return read(agent, form, answers, rows, self.layout)

    def _answers(
        self, rows: Ints, form: Form, state: Any = None, agent: Recognised | None = None
    ) -> tuple[Any, Any]:
        """Its answer to the batch, or a list of its answers to each row, and its last state."""
        agent, answers, states = agent or self._agent, [], []
        questions = self._shown(rows, form)
        if self.track and form is not Form.BATCH:
            questions = self.track(rows, questions)
        try:
            if agent.takes_masks or agent.remembers:
                legal = legal_at(rows, self.layout)
                shapes: dict[Form, Any] = {Form.BATCH: [legal], Form.BATCH_OF_ONE: legal[:, None]}
                masks = shapes.get(form, legal)
                options = {} if state is None else {"state": state}
                with modes_kept([self.source, *getattr(self.source, "__dict__", {}).values()]):
                    for question, mask in zip(questions, masks, strict=True):
                        given = {"action_masks": mask} if agent.takes_masks else {}
                        answer, after = without_state(agent.answer(question, **given, **options))
                        answers.append(answer)
                        states.append(after)
            else:
                answers.extend(map(agent.answer, questions))
        except (Exception, SystemExit) as error:
            if agent.pure and isinstance(error, InputError):
                raise
            row = None if form is Form.BATCH else self.layout.named(rows[len(answers)].tolist())
            raise self._raised(error, row) from error
        return answers[0] if form is Form.BATCH else answers, states[-1] if states else None

    def _shown(self, rows: Ints, form: Form) -> Iterable[Any]:
        if form is Form.NAMED or self.view is None:
            return self.layout.each_named(rows)
        fields = self.layout.encode(rows)
        if form is Form.ONE:
            return self.view.show_each(fields)
        batches = [fields] if form is Form.BATCH else fields[:, None]
        return list(map(self.view.show, batches))

    def _raised(self, error: BaseException, observation: AnyObservation) -> PolicyError:
        """What the agent raised, as our error. One from a policy that it calls keeps its kind."""
        kind = WrongTable if isinstance(error, WrongTable) else PolicyError
        where = "" if observation is None else f" on {observation}"
        return kind(f"raised {type(error).__name__}: {error}{where}", f"policy {self.name!r}")


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Make the named policy the subject of any `PolicyError` that has none."""
    try:
        yield
    except PolicyError as error:
        error.subject = error.subject or f"policy {name!r}"
        raise


def adapted(policy: Policy, layout: Layout) -> Adapted:
    """A policy as an `Adapted` for this layout. Raises if it is tied to another."""
    if isinstance(policy, Adapted) and policy.layout == layout:
        return policy
    if isinstance(policy, Pipeline) and policy.on_names:
        policy = policy.on_names
    own = policy.layout.space() if isinstance(policy, Adapted) else None
    if (own := getattr(policy, "observation_space", own)) not in (None, layout.space()):
        cause = f"was trained on another env: it takes {own}, and this one gives {layout.space()}"
        raise WrongTable(cause, f"policy {name_of(policy)!r}")
    return Pipeline(policy, Recognised("a function", policy, (Form.NAMED,), "keep"), layout)


def ask(policy: Policy, rows: Ints, layout: Layout) -> Floats:
    """The probability of each move at each row, from asking a policy once."""
    return (policy if isinstance(policy, PurePolicy) else adapted(policy, layout)).probs(rows)
