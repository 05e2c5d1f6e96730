import sys
from types import ModuleType

import pytest

from charter.fama.modules import all_modules
from charter.models.scripted import calling
from charter.policy.loader import schema
from charter.targets import resolve
from tests.support.manual import blocks


def test_a_new_module_is_one_class_and_one_registration(chat, monkeypatch):
    file = ModuleType("charter.fama.modules.last_refusal")
    [example] = blocks("python", "fama.md")
    exec(example.text, vars(file))
    monkeypatch.setitem(sys.modules, file.__name__, file)
    monkeypatch.setitem(schema()["$defs"]["module"], "enum", [*all_modules(), "last_refusal"])
    assert all_modules()["last_refusal"] is file.LastRefusal
    talk = chat(["last_refusal"], calling("return_order", order_id="B-1001"), "I cannot return it.")
    talk.say("Return B-1001.")
    [note] = talk.notes
    assert note.startswith("return_order was not done:")


@pytest.mark.parametrize(("name", "k"), [("retail-qwen3", 6), ("airline-qwen3", 2)])
def test_the_starting_points_have_the_papers_settings(name, k):
    assert resolve(name).policy.mitigation == {"modules": ["constraints", "memory"], "memory_k": k}


def test_the_irma_baseline_has_every_module():
    assert resolve("bookshop-irma").policy.mitigation["modules"] == list(all_modules())
