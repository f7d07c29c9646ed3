"""A Stable-Baselines3 callback that logs a model's exact regret."""

import io
import os
import warnings
from pathlib import Path

from stable_baselines3.common.callbacks import BaseCallback

from scc_agents import evaluate
from scc_agents.io.output import writable_folder, write_atomically
from scc_agents.solving.ordering import exceeds
from scc_env.checks import PolicyWarning, whole_number
from scc_env.policies.unwrapping import AnyEnv
from scc_training.runs.record import BEST_MODEL, Point


class RegretCallback(BaseCallback):
    """Evaluate the greedy policy every `eval_freq` timesteps, and at the start and the end.

    It logs `eval/value` and `eval/regret`, which reach TensorBoard like any other figure, and
    keeps them in `history`. Unlike `EvalCallback`'s, the period counts timesteps and not calls.

    :param env: where to evaluate; by default the env that the model trains on
    :param best_model_save_path: a folder for `best_model.zip`, chosen by exact value. Of
        models with the same value, the first is kept.
    """

    def __init__(
        self,
        env: AnyEnv | None = None,
        eval_freq: int = 10_000,
        best_model_save_path: str | os.PathLike[str] | None = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(verbose)
        self.eval_freq = whole_number("eval_freq", eval_freq, 1)
        self.history: list[Point] = []
        self._env = env
        self._folder = best_model_save_path and writable_folder(Path(best_model_save_path))

    def _on_training_start(self) -> None:
        # The env and not its table, so that the model is shown what its wrappers would show it.
        self._eval_env = self.training_env if self._env is None else self._env
        self._evaluate_in_training()

    def _on_step(self) -> bool:
        if self.num_timesteps // self.eval_freq > self.history[-1].steps // self.eval_freq:
            self._evaluate_in_training()
        return True

    def _on_training_end(self) -> None:
        self._evaluate()

    def _evaluate_in_training(self) -> None:
        """Evaluate without warning of a constant policy, which is usual early in training."""
        with warnings.catch_warnings(action="ignore", category=PolicyWarning):
            self._evaluate()

    def _evaluate(self) -> None:
        result = evaluate(self.model, self._eval_env)
        steps = self.model.num_timesteps
        if self._folder and all(exceeds(result.value, point.value) for point in self.history):
            zipped = io.BytesIO()
            self.model.save(zipped)
            write_atomically(Path(self._folder, BEST_MODEL), zipped.getvalue())
        if self.history and self.history[-1].steps == steps:
            self.history.pop()  # That point was taken before the final update.
        self.history.append(Point(steps, result.value, result.regret, None, None))
        self.logger.record("eval/value", result.value)
        self.logger.record("eval/regret", result.regret)
        self.logger.dump(steps)
        if self.verbose:
            print(f"{steps:,} steps: regret {result.table.variant.units.gap(result.regret)}")
