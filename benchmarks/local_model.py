"""The in-process model beside transformers in bfloat16: speed alone, speed in a batch, and fidelity.

pip install -e '.[local]' && python benchmarks/local_model.py [--model NAME] [--busy CORES] [PART ...]
"""

import argparse
import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

from charter.models.local import DEFAULT_MODEL, LocalModel
from charter.models.protocol import Request

SUBJECTS = ["how a bicycle works", "why the sky is blue", "how bread rises"]
TITLES = ["Middlemarch", "Dune", "Emma", "Beloved", "Ulysses", "Kindred", "Persuasion"]
QUESTIONS = ["Where is", "When did I place", "What did I pay for", "Can I still cancel", "What is in"]
SYSTEM = "You answer customers of a bookshop in one or two sentences. Catalogue:\n" + "\n".join(
    f"Shelf {n}: {TITLES[n % 7]}, edition {n // 7 + 1}, ${9 + n % 13}.50, {n % 4} in stock" for n in range(46)
)
TOKENS = 64


def explain(subject):
    return [{"role": "user", "content": f"Explain {subject}."}]


async def timed(awaitable):
    start = time.perf_counter()
    return await awaitable, time.perf_counter() - start


async def talk(model, customer, calls=3):
    """A support conversation in which each question comes with the record that answers it."""
    messages, usages = [{"role": "system", "content": SYSTEM}], []
    for call in range(calls):
        n = customer * 37 + call * 11
        order = {
            "order_id": f"B-{1000 + n}",
            "status": ["pending", "shipped", "delivered"][n % 3],
            "placed": f"2025-{n % 12 + 1:02}-{n % 28 + 1:02}",
            "items": [{"title": TITLES[(n + i) % 7], "price": 9.5 + (n + i) % 13} for i in range(2)],
            "address": f"{n} Mill Lane",
        }
        question = f"{json.dumps(order)}\n{QUESTIONS[n % 5]} order {order['order_id']}?"
        messages.append({"role": "user", "content": question})
        answer = await model.complete(Request(messages=list(messages), max_tokens=TOKENS))
        messages.append({"role": "assistant", "content": answer.text})
        usages.append(answer.usage)
    return usages


def report(label, usages, seconds):
    new = sum(usage.prompt_tokens - usage.cached_tokens for usage in usages) / len(usages)
    written = sum(usage.completion_tokens for usage in usages) / len(usages)
    print(f"{label}: {seconds / len(usages):.2f} s a call of {new:.0f} new and {written:.0f} written tokens")


async def speed(name, parts):
    model = LocalModel(name)
    _, seconds = await timed(model.complete(Request(messages=explain("rain"), max_tokens=2)))
    print(f"start to first answer: {seconds:.1f} s")
    prompt = [{"role": "system", "content": SYSTEM}, *explain("yourself")]
    answer, seconds = await timed(model.complete(Request(messages=prompt, max_tokens=1)))
    print(f"prefill: {(answer.usage.prompt_tokens - answer.usage.cached_tokens) / seconds:.0f} tokens/s")
    if "alone" in parts:
        for subject in SUBJECTS:
            answer, seconds = await timed(
                model.complete(Request(messages=explain(subject), max_tokens=TOKENS))
            )
            print(f"prose, prompt included: {answer.usage.completion_tokens / seconds:.1f} tokens/s")
        report("one conversation", *await timed(talk(model, 99)))
    if "batch" in parts:
        talks, seconds = await timed(asyncio.gather(*(talk(model, customer) for customer in range(16))))
        report("16 conversations", [usage for usages in talks for usage in usages], seconds)
    await model.aclose()


def fidelity(name):
    """Both precisions read bfloat16's own answers, and are scored on the answers' tokens."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils.hub import cached_file

    from charter.models.local import quantised
    from charter.models.local.network import Chunk, Network

    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    texts, exact = [], []
    for subject in SUBJECTS[:2]:
        prompt = tokenizer.apply_chat_template(
            explain(subject), add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
        )
        start, length = time.perf_counter(), prompt.input_ids.shape[1]
        [tokens] = model.generate(**prompt, max_new_tokens=TOKENS, do_sample=False, use_cache=True).tolist()
        print(f"bfloat16 prose: {(len(tokens) - length) / (time.perf_counter() - start):.1f} tokens/s")
        texts.append((tokens, length))
        exact.append(model(torch.tensor([tokens])).logits[0, length:].float())

    bits = quantised.precisions(model)
    quantised.quantise_in_place(model, tokenizer, Path(cached_file(name, "config.json")).parent, bits)
    network, reference = Network(model.float()), torch.cat(exact).log_softmax(1)
    for label, step in [(f"long passes, {bits[-1]} bits", TOKENS), (f"short passes, {bits[0]} bits", 4)]:
        rows = []
        for tokens, length in texts:
            memory = network.memory(len(tokens))
            network.run([Chunk(tokens[:length], 0, memory)])
            for start in range(length, len(tokens), step):
                piece = tokens[start : start + step]
                rows += network.run([Chunk(piece, start, memory, len(piece))])
        ours = torch.cat(rows).log_softmax(1)
        divergence = (reference.exp() * (reference - ours)).sum(1).mean()
        same = (ours.argmax(1) == reference.argmax(1)).float().mean()
        print(f"{label}: KL {divergence:.4f}, same first choice for {same:.1%} of {len(ours)} tokens")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["alone", "batch", "fidelity"], metavar="alone|batch|fidelity"
    )
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument(
        "--busy", type=int, default=0, help="cores for other processes to keep busy meanwhile"
    )
    options = parser.parse_args()
    rivals = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(options.busy)]
    try:
        if {"alone", "batch"} & set(options.parts):
            asyncio.run(speed(options.model, options.parts))
        if "fidelity" in options.parts:
            fidelity(options.model)
    finally:
        for rival in rivals:
            rival.terminate()


if __name__ == "__main__":
    main()
