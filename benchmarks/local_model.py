"""The in-process model: its start, its speed alone and in a batch, and its fidelity to bfloat16.

pip install -e '.[local]' && python benchmarks/local_model.py [--model NAME] [--busy CORES] [PART ...]

The part `guided` needs `--gguf FILE`, the same model at Q4_0, and llama.cpp's `llama-server`. The scripted
customer plays the bundled retail tasks in guided mode. After each conversation, llama.cpp's server gets the
very requests that Charter answered. Both keep their prefixes from one conversation to the next, and both use
`OMP_NUM_THREADS` threads, or one. Loading is not counted.
"""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import psutil

from charter.models.local import DEFAULT_MODEL, LocalModel
from charter.models.protocol import Request, object_schema

SUBJECTS = ["how a bicycle works", "why the sky is blue", "how bread rises"]
TITLES = ["Middlemarch", "Dune", "Emma", "Beloved", "Ulysses", "Kindred", "Persuasion"]
QUESTIONS = ["Where is", "When did I place", "What did I pay for", "Can I still cancel", "What is in"]
SYSTEM = "You answer customers of a bookshop in one or two sentences. Catalogue:\n" + "\n".join(
    f"Shelf {n}: {TITLES[n % 7]}, edition {n // 7 + 1}, ${9 + n % 13}.50, {n % 4} in stock" for n in range(46)
)
TOKENS = 64
SCHEMA = object_schema({"answer": {"type": "string"}})
FIRST_TOKEN = """
import asyncio, os
from charter.models.local import LocalModel
from charter.models.protocol import Request
hello = [{{"role": "user", "content": "Hello"}}]
asyncio.run(LocalModel({name!r}).complete(Request(messages=hello, max_tokens=1, schema={schema!r})))
os._exit(0)
"""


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


def first_token(name):
    """Each time in a new process. The first fills the caches: quantised weights, kernels, the disk's."""
    for label, schema in [("first start", None), ("again", None), ("again, under a schema", SCHEMA)]:
        before = os.times()
        subprocess.run([sys.executable, "-c", FIRST_TOKEN.format(name=name, schema=schema)], check=True)
        _, _, user, system, wall = (now - then for now, then in zip(os.times(), before, strict=True))
        print(f"{label}: first token after {wall:.1f} s, {user + system:.1f} s of processor time", flush=True)


class Recorder:
    """A model that notes its requests, their answers, and the processor time that `clock` shows for them."""

    def __init__(self, model, clock):
        self.name, self._model, self._clock = model.name, model, clock
        self.requests, self.answers, self.seconds = [], [], 0.0
        self._one_at_a_time = asyncio.Lock()

    async def complete(self, request):
        async with self._one_at_a_time:
            began = self._clock()
            answer = await self._model.complete(request)
            self.seconds += self._clock() - began
        self.requests.append(request)
        self.answers.append(answer)
        return answer

    def __str__(self):
        usages = [answer.usage for answer in self.answers]
        new = sum(usage.prompt_tokens - (usage.cached_tokens or 0) for usage in usages)
        written = sum(usage.completion_tokens for usage in usages)
        return f"{self.seconds:.1f} s ({new} new and {written} written tokens)"


@asynccontextmanager
async def llama_cpp(program, gguf):
    """The server as a model, and a clock of its processor time. Threads and context aside, all is default."""
    from charter.models import open_model
    from charter.policy import ModelConfig

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = ["--port", str(port), "--ctx-size", "8192", "--threads", os.environ["OMP_NUM_THREADS"]]
    url, thinking = f"http://127.0.0.1:{port}/v1", {"enable_thinking": False}
    model = open_model(
        ModelConfig(name="gguf", base_url=url, template_options=thinking, timeout=900, wait=300)
    )
    server = psutil.Popen([program, "--model", gguf, "--host", "127.0.0.1", "--verbosity", "1", *settings])
    try:
        yield model, lambda: sum(server.cpu_times()[:2])
    finally:
        await model.aclose()
        server.terminate()
        server.wait()


def meaning(answer):
    try:
        return json.loads(answer.text)
    except ValueError:
        return answer.text


async def guided(options):
    import charter
    from charter.evaluation import Settings, evaluate, load_tasks, own_tasks
    from charter.models.pool import ModelPool
    from charter.policy import ModelConfig, Policy

    os.environ.setdefault("OMP_NUM_THREADS", "1")
    domain, local = charter.load("retail"), LocalModel(options.model)
    policy = Policy(domain="retail", model=ModelConfig(name=options.model, mode="guided"))
    our_seconds = their_seconds = 0.0
    async with llama_cpp(options.llama_server, options.gguf) as (server, server_clock):
        for model in local, server:
            await model.complete(Request(messages=explain("rain"), schema=SCHEMA, max_tokens=12))
        for task in load_tasks(own_tasks(domain))[: options.tasks]:
            ours, theirs = Recorder(local, time.process_time), Recorder(server, server_clock)
            with tempfile.TemporaryDirectory() as folder:
                run, settings = Path(folder, "run"), Settings(concurrency=1)
                await evaluate(domain, policy, [task], run, settings, models=ModelPool(ours))
            for request in ours.requests:
                await theirs.complete(request)
            pairs = zip(ours.answers, theirs.answers, strict=True)
            same = sum(meaning(one) == meaning(other) for one, other in pairs)
            print(f"{task.id}: {len(ours.requests)} requests, {same} answered alike")
            print(f"  Charter {ours}, llama.cpp {theirs}: {theirs.seconds / ours.seconds:.2f}", flush=True)
            our_seconds, their_seconds = our_seconds + ours.seconds, their_seconds + theirs.seconds
    await local.aclose()
    print(f"In processor time, Charter has {their_seconds / our_seconds:.2f} times llama.cpp's rate")


async def speed(name, parts):
    model = LocalModel(name)
    await model.complete(Request(messages=explain("rain"), max_tokens=2))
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
        "parts",
        nargs="*",
        default=["start", "alone", "batch", "fidelity"],
        metavar="start|alone|batch|fidelity|guided",
    )
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument(
        "--busy", type=int, default=0, help="cores for other processes to keep busy meanwhile"
    )
    parser.add_argument("--gguf", help="for `guided`: the model at Q4_0")
    parser.add_argument("--llama-server", default="llama-server", help="for `guided`: the program")
    parser.add_argument("--tasks", type=int, help="for `guided`: play only the first so many")
    options = parser.parse_args()
    if "guided" in options.parts and not (options.gguf and Path(options.gguf).is_file()):
        parser.error("`guided` needs --gguf, with the path of a file")
    rivals = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(options.busy)]
    try:
        if "start" in options.parts:
            first_token(options.model)
        if "guided" in options.parts:
            asyncio.run(guided(options))
        if {"alone", "batch"} & set(options.parts):
            asyncio.run(speed(options.model, options.parts))
        if "fidelity" in options.parts:
            fidelity(options.model)
    finally:
        for rival in rivals:
            rival.terminate()


if __name__ == "__main__":
    main()
