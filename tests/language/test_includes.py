"""A spec in several files."""

import os
from pathlib import Path

import pytest

import charter
from charter.authoring.lsp.completion import complete
from charter.authoring.lsp.draft import EditedSpec
from charter.authoring.lsp.meanings import meaning_at
from charter.checking.checkup import check_target, whole_specs
from charter_dsl import SpecError
from charter_dsl.includes import MAX_FILES

SHOP = """\
domain shop
rule first "First." { on pay  require amount != 1 }
include "../shared/rules.charter"
rule last "Last." { on pay  require amount > 5 }
include "../shared/types.charter"
tool pay "Pay." { input amount: Amount  return share(amount) }
"""
RULES = """\
include "types.charter"
rule middle "Middle." {
  on all
  require amount > 2
}
"""
TYPES = """\
type Amount = int
define unused: int = 1
define share(amount: Amount): number = 1 / (amount - 7)
"""
MAIN = "shop/shop.charter"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(path, text):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())

    for path, text in {MAIN: SHOP, "shared/rules.charter": RULES, "shared/types.charter": TYPES}.items():
        write(path, text)
    return write


def mistakes():
    with pytest.raises(SpecError) as raised:
        charter.load(MAIN)
    return raised.value.diagnostics


def test_rules_stand_where_they_are_included_and_a_file_counts_once(write):
    spec = charter.load(MAIN).spec
    assert [rule.name for rule in spec.rules] == ["first", "middle", "last"]
    assert not spec.warnings


def test_a_file_counts_once_under_another_name(write):
    Path("shop/alias.charter").symlink_to("../shared/types.charter")
    write(MAIN, SHOP + 'include "alias.charter"')
    assert len(charter.load(MAIN).spec.source.files) == 3


def test_two_dots_follow_a_linked_folder(write):
    Path("elsewhere").mkdir()
    Path("elsewhere/link").symlink_to("../shop")
    assert len(charter.load("elsewhere/link/shop.charter").spec.rules) == 3


def test_the_trace_names_the_file_of_a_denial_and_of_a_fault(write):
    session = charter.load(MAIN).session()
    assert session.call("pay", {"amount": 2}).rule == "middle"
    assert "shared/rules.charter:4:3: require amount > 2" in repr(session.trace.events[-1])
    session.call("pay", {"amount": 7})
    assert session.trace.events[-1].fault.startswith("shared/types.charter:3:40: ")


def test_the_hash_covers_every_file_and_not_their_place(write):
    before = charter.load(MAIN).hash
    assert charter.load(Path(MAIN).absolute()).hash == before
    write("shared/types.charter", "\ufeff" + TYPES.replace("\n", "\r\n"))
    assert charter.load(MAIN).hash == before
    write("shared/types.charter", TYPES.replace("7", "8"))
    assert charter.load(MAIN).hash != before


@pytest.mark.parametrize(
    ("added", "place", "words"),
    [
        ("define x: int = missing", "4:17", "`missing` is not known"),
        ('define x: text = "a {missing}"', "4:22", "`missing` is not known"),
        ("define x: int =", "4:15", ""),
        ('help "articles"', "4:1", "cannot have a `help` line"),
        ("domain other", "4:1", "cannot have a `domain` line"),
        (
            'include "rules.charter"',
            "4:9",
            "shared/rules.charter → shared/types.charter → shared/rules.charter",
        ),
        ('include "../shop/shop.charter"', "4:9", "cannot include itself"),
        ('import "more.charter"', "4:1", 'include "shared/types.charter"'),
    ],
)
def test_a_mistake_names_its_own_file_and_line(write, added, place, words):
    write("shared/types.charter", TYPES + added)
    [mistake] = mistakes()
    assert str(mistake).startswith(f"shared/types.charter:{place}: ")
    assert words in str(mistake)
    assert (mistake.to_json()["file"], mistake.source_line) == ("shared/types.charter", added)


def test_a_name_given_twice_says_where_the_other_is(write):
    write(MAIN, SHOP + "type Amount = int")
    [mistake] = mistakes()
    assert (mistake.file, mistake.help) == (MAIN, "the other is on line 1 of shared/types.charter")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("gone.charter", "there is no file shop/gone.charter"),
        ("/shared/rules.charter", "start from this file's folder"),
        ("..\\\\shared\\\\rules.charter", "separate folders with `/`"),
        ("../shared/*.charter", "its own line"),
        ("../shared/rules", "write it like this"),
        ("\\u0000.charter", "write it like this"),
        ("x" * 300 + ".charter", "cannot be read"),
        ("pipe.charter", "is not a file"),
        ("latin.charter", "not UTF-8"),
        ("large.charter", "larger than the limit"),
    ],
)
def test_a_file_that_cannot_be_included_is_the_only_mistake(write, name, words):
    os.mkfifo("shop/pipe.charter")
    write("shop/latin.charter", b"# caf\xe9")
    write("shop/large.charter", "#" * 999_990)
    write(MAIN, f'domain shop\ninclude "{name}"\ntool pay "Pay." {{ input a: Amount  return share(a) }}')
    [mistake] = mistakes()
    assert mistake.line == 2
    assert words in str(mistake)


def test_a_long_chain_of_files_is_refused(write):
    for number in range(MAX_FILES):
        write(f"shop/{number}.charter", f'include "{number + 1}.charter"')
    write(MAIN, 'domain shop\ninclude "0.charter"')
    assert [each.message for each in mistakes()] == [f"a spec can have at most {MAX_FILES} files"]


def test_checking_an_included_file_checks_the_specs_that_include_it(write):
    write("till/till.charter", 'domain till\ninclude "../shared/types.charter"')
    write("shared/alone.charter", "type Alone = int")
    assert whole_specs(["shared/types.charter", MAIN]) == [MAIN, "till/till.charter"]
    assert whole_specs(["shared/rules.charter"]) == [MAIN]
    [alone] = whole_specs(["shared/alone.charter"])
    assert "no `domain` line" in check_target(alone).diagnostics[0].message


def test_an_editor_shows_an_included_error_on_the_include_line(write):
    write("shared/types.charter", TYPES + "define x: int = missing")
    draft = EditedSpec(SHOP, path=MAIN)
    [mistake] = draft.diagnostics
    assert SHOP[slice(*draft.shown_at(mistake))] == '"../shared/rules.charter"'
    _, meaning = meaning_at(draft.model, SHOP.index("share("))
    assert draft.source.place(meaning.declared_at) == "shared/types.charter:3:8"


def test_an_editor_checks_and_completes_an_included_file_within_its_spec(write):
    text = RULES.replace("amount", "amou")
    draft = EditedSpec(text, path="shared/rules.charter", main=MAIN)
    [mistake] = draft.diagnostics
    assert (text[slice(*draft.shown_at(mistake))], mistake.help) == ("amou", "did you mean `amount`?")
    assert {"amount", "share"} <= {each.text for each in complete(draft, text.index("amou") + 4)[1]}
