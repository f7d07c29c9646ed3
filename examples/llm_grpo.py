"""Train a small language model at solo with TRL's GRPO, on the exact reward of each reply.

Three economies let it learn on two CPU cores: the model sees the position without the rules, it
replies in one word, and only its top layers are trained. An argument gives the seed.
"""

import sys
import tempfile

import gymnasium
import huggingface_hub
import transformers as hf
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from scc_agents import chat, evaluate, prompt_reward, prompts

huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # Otherwise TRL reports each run.

NAME, SEED = "HuggingFaceTB/SmolLM2-135M-Instruct", int(sys.argv[1]) if sys.argv[1:] else 1
model = hf.AutoModelForCausalLM.from_pretrained(NAME, dtype="float32").requires_grad_(False)
model.model.layers[-12:].requires_grad_(True)
tokenizer = hf.AutoTokenizer.from_pretrained(NAME, padding_side="left")
moves = tokenizer(" Roll Keep").input_ids
one_word = {"suppress_tokens": [token for token in range(len(tokenizer)) if token not in moves]}


def shortened(conversation):
    return f"{conversation[-1]['content']}\nMy move:"


def ask(conversations):
    inputs = tokenizer(list(map(shortened, conversations)), padding=True, return_tensors="pt")
    outputs = model.generate(**inputs, max_new_tokens=1, do_sample=False, **one_word)
    return tokenizer.batch_decode(outputs[:, -1:])


def novelty(completions, **others):
    """Charge each reply for its share of the batch, so that neither move dies out.

    Once a group's replies all agree they give no gradient, and the model stops learning.
    """
    return [-4 * completions.count(reply) / len(completions) for reply in completions]


env = gymnasium.make("scc_env:ShipCaptainCrewSolo-v0")
rows = [row | {"prompt": shortened(row["prompt"])} for row in prompts(env)]
print("always ROLL:", evaluate(lambda obs: 0, env))
print("always KEEP:", evaluate(lambda obs: 1, env))
print("before:", evaluate(chat(ask), env), flush=True)

with tempfile.TemporaryDirectory() as folder:
    config = GRPOConfig(
        output_dir=folder,
        seed=SEED,
        max_steps=30,
        num_generations=4,
        per_device_train_batch_size=4 * len(rows),  # Each step has every choice.
        max_completion_length=1,
        generation_kwargs=one_word,
        temperature=8.0,  # With two words to choose from, this is hot but harmless.
        scale_rewards="none",  # A costly mistake should weigh more than a slight one.
        learning_rate=2e-4,
        warmup_steps=4,
        adam_beta1=0.5,  # More momentum overshoots into always making one move.
        bf16=False,
        activation_checkpointing=False,
        dataloader_pin_memory=False,
        logging_steps=5,
        save_strategy="no",
        report_to="none",
    )
    dataset, rewards = Dataset.from_list(rows), [prompt_reward, novelty]
    GRPOTrainer(model, rewards, config, dataset, processing_class=tokenizer).train()

print("after:", evaluate(chat(ask), env))
