"""PPO settings for stock RL Baselines3 Zoo: pass `--conf-file scc_training.rl_zoo`."""

from torch import nn

from scc_agents.features import ThermometerExtractor
from scc_env.variants import VARIANTS

hyperparams = {
    variant.env_id: {
        "policy": "MlpPolicy",
        "n_timesteps": 1_000_000,
        "n_envs": 64,
        "n_steps": 128,
        "batch_size": 512,
        "n_epochs": 1,
        "gamma": 1.0,
        "gae_lambda": 0.3,
        "ent_coef": 0.03,
        "learning_rate": "lin_0.006",
        "policy_kwargs": {
            "net_arch": [32, 32],
            "activation_fn": nn.ReLU,
            "features_extractor_class": ThermometerExtractor,
        },
    }
    for variant in VARIANTS.values()
}
