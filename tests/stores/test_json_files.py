"""A map in a JSON file is read a piece at a time, with the values and messages of reading it whole."""

import random

import pytest

from charter.base import exactjson, files, jsonstream
from charter.base.errors import InputError

VALUES = [
    '{"a": 1.50, "b": {"c": [1E+3, -0.0, 12345678901234567890123]}, "d": {}}',
    '{\n  "text": "}, \\"k\\": {", "more": "é\\ud83d\\ude00\\u0000"\n}',
    '"a long text that outlasts a piece or two, \\\\"',
    '"\\ud800"',
    "123456",
    "null",
    "[{}, {}]",
]
MISTAKES = [
    ",",
    "}",
    "{",
    '"',
    "\\",
    "\n",
    "x",
    "NaN",
    "-Infinity",
    '"a": 2, ',
    "1e99999999999999999999",
    "\udcff",
]


def outcome(read, path):
    try:
        return repr(read(path))
    except InputError as error:
        return str(error)


def in_pieces(path):
    found = {}
    for key, value in jsonstream.members(path, limit=10_000):
        if key in found:
            raise jsonstream.repetition(path, key, limit=10_000)
        found[key] = value
    return found


def document(chance):
    keys = [f"k{n}" + chance.choice(["", "\\n", 'é\\"']) for n in range(chance.randrange(12))]
    mistake = chance.choice(["none", "repeat", "insert", "delete", "cut"])
    if mistake == "repeat" and keys:
        keys.insert(chance.randrange(len(keys) + 1), chance.choice(keys))
    divider = chance.choice([",", ", ", ",\r\n  ", "\n,"])
    text = " {" + divider.join(f'"{key}": {chance.choice(VALUES)}' for key in keys) + "\n}\n"
    at = chance.choice([at for at in range(2, len(text)) if text[at - 1] != "\r"])
    changed = {"insert": chance.choice(MISTAKES) + text[at:], "delete": text[at + 1 :], "cut": ""}
    return "\ufeff" * chance.randrange(2) + text[:at] + changed.get(mistake, text[at:])


@pytest.mark.parametrize("piece_length", [3, 100, 10_000])
def test_pieces_of_any_length_read_as_the_whole_file_does(tmp_path, monkeypatch, piece_length):
    monkeypatch.setattr(files, "PIECE_LENGTH", piece_length)
    chance, path = random.Random(piece_length), tmp_path / "orders.json"
    for _ in range(100):
        path.write_bytes(document(chance).encode(errors="surrogateescape"))
        assert outcome(in_pieces, path) == outcome(exactjson.read, path), path.read_bytes()


def test_a_mistake_is_reported_without_reading_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PIECE_LENGTH", 20)
    (path := tmp_path / "orders.json").write_bytes(b'{"a": 1,\n"b": oops' + b', "c": 2' * 50 + b"\xff")
    assert outcome(in_pieces, path) == f"{path}:2:6: not valid JSON: Expecting value"
