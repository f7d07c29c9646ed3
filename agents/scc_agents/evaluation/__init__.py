"""How good a policy is: exactly, or by Monte Carlo."""

from scc_env.old_pickles import names_once_in

__getattr__ = names_once_in(__name__)  # 1.0.0 pickled its results under this name
