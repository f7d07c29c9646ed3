"""The exact regret of a Hugging Face model, at a pot of two.

python examples/llm_evaluate.py HuggingFaceTB/SmolLM2-360M-Instruct
"""

import sys

import gymnasium
import transformers as hf

from scc_agents import chat, evaluate

name = sys.argv[1] if sys.argv[1:] else "HuggingFaceTB/SmolLM2-135M-Instruct"
is_t5 = hf.AutoConfig.from_pretrained(name).is_encoder_decoder
model = (hf.AutoModelForSeq2SeqLM if is_t5 else hf.AutoModelForCausalLM).from_pretrained(name)
tokenizer = hf.AutoTokenizer.from_pretrained(name, padding_side="right" if is_t5 else "left")
tokenizer.chat_template = tokenizer.chat_template or "{{ messages|join('\n', 'content') }}"


def ask(conversations):
    inputs = tokenizer.apply_chat_template(
        conversations, add_generation_prompt=True, padding=True, return_tensors="pt"
    )
    outputs = model.generate(**inputs, max_new_tokens=64, do_sample=False)
    replies = outputs if is_t5 else outputs[:, inputs["input_ids"].shape[1] :]
    return tokenizer.batch_decode(replies, skip_special_tokens=True)


env = gymnasium.make("scc_env:ShipCaptainCrew-v0", players=2)
print(evaluate(chat(ask, cache=f"replies/{name}.jsonl", model=name), env))
