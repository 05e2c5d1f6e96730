"""Finds payment card numbers in text, as people type them."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

SHORTEST = 14
"""Cards with fewer digits are all but gone, and phone numbers and bar codes have up to 13."""

# The commonest first: 16 digits and a security code are likelier than a card of 19.
_LENGTHS = (16, 15, 14, 19, 18, 17)
_AS_PRINTED = ([4, 4, 4, 4], [4, 6, 5], [4, 6, 4])
_LONG_RUN = re.compile(rf"[0-9](?:[\s.\-]{{0,3}}[0-9]){{{SHORTEST - 1},}}")
# These marks also part one number from the next, so they count only between groups as long as a card's.
_PARTED = re.compile(r"(?<![0-9])[0-9]{4,8}(?:[\s.\-,;/|_]{1,3}[0-9]{3,8}(?![0-9]))+")
_GROUP = re.compile(r"[0-9]+")
_JOINED_BEFORE = re.compile(r"[A-Za-z0-9_]*[A-Za-z_][#\-]?\Z|\+ ?\Z")
_JOINED_AFTER = re.compile(r"_|(?!cv)[a-z]{1,2}(?![a-z])|[0-9a-f]{8}", re.IGNORECASE)
"""The rest of an id or a hash, rather than a word that lacks its space."""
_NAMES_A_CARD = re.compile(
    r"(?:my|credit|debit)?(?:card|cc|pan|visa|mastercard|amex|no|nr|number|is){1,3}[#\-]?", re.IGNORECASE
)
_IBAN = re.compile(r"(?<![A-Za-z])[A-Za-z]{2}[0-9]{2}(?: [A-Za-z0-9]{4})* ?\Z")
_CALLED_A_CARD = re.compile(
    # A shop's own cards have ids.
    "".join(f"(?<!{each}.)" for each in ("gift", "loyalty", "rewards", "member", "membership", "sim", "id"))
    + r"(?:(?<![a-z\[])(?:card|cc|visa|mastercard|amex|tarjeta|carte|(?:kredit|debit|bank)?karte(?:nnummer)?)"
    r"|(?<!礼品|会员|购物)卡)"
    r"(?:[\s:=#,.\"'\u2019\-是为号码]|number|num|no|nr|is|was|it|s|es|de|cr[eé]dito?|d[eé]bito|n[uú]mero"
    r"|ist|lautet|nummer|est|le|bancaire|bleue|num[eé]ro){0,12}\Z",
    re.IGNORECASE,
)
_REACH = 40


def may_hold_a_card(text: str) -> bool:
    return bool(_LONG_RUN.search(text) or _PARTED.search(text))


def find_cards(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the digits of each, in text of ordinary width."""
    parted = [each for each in _PARTED.finditer(text) if not _LONG_RUN.search(each[0])]
    for run in [*_LONG_RUN.finditer(text), *parted]:
        groups = list(_GROUP.finditer(text, *run.span()))
        before = text[max(0, run.start() - _REACH) : run.start()]
        if _IBAN.search(before + groups[0][0]) and len(groups) > 1:
            continue
        joined = _JOINED_BEFORE.search(before)
        is_joined = bool(joined and not _is_a_slip(joined[0], groups))
        at, may_begin = 0, not is_joined
        while at < len(groups):
            ahead = groups[at : at + max(_LENGTHS)]
            card = _card_from(text, ahead, begins_run=at == 0) if may_begin else []
            if not card and at == 0 and _CALLED_A_CARD.search(before):
                card = _mistyped_from(text, ahead)
            if card:
                yield card[0].start(), card[-1].end(), "".join(each[0] for each in card)
                at += len(card)
            else:
                may_begin = _may_follow(text, groups, at, is_joined and at == 0)
                at += 1


def is_card(digits: str) -> bool:
    """Whether an issuer has numbers that begin like this and are this long, and the check digit is right."""
    from pydantic_extra_types.payment import PaymentCardBrand, PaymentCardNumber

    try:
        return PaymentCardNumber(digits).brand != PaymentCardBrand.other
    except ValueError:
        return False


def made_up_card(ending: str) -> str:
    """A valid number that ends in these digits."""
    return next(filter(is_card, (f"4{digit}{ending:0>14}" for digit in range(10))))


def _is_a_slip(joined: str, groups: Sequence[re.Match[str]]) -> bool:
    """Whether what is joined to the digits is a word that lacks its space, rather than the start of an id."""
    is_word = joined.rstrip("#-").isalpha() and not joined.isupper()
    return bool(_NAMES_A_CARD.fullmatch(joined)) or (is_word and len(groups) > 1)


def _may_follow(text: str, groups: Sequence[re.Match[str]], at: int, ends_an_id: bool) -> bool:
    """Whether a card can begin after this group, which is then no part of one long number or a fraction."""
    near = groups[at : at + 3]
    gaps = [text[one.end() : other.start()] for one, other in pairwise(near)]
    if not gaps or gaps[0] in (".", "-") or len(near[1][0]) < 4:
        return False
    is_a_year = text.endswith("/", 0, near[0].start()) and gaps[0] != "/"
    return ends_an_id or is_a_year or len(near[0][0]) != len(near[1][0]) or gaps[:1] != gaps[1:]


def _card_from(text: str, groups: list[re.Match[str]], *, begins_run: bool) -> list[re.Match[str]]:
    ends = list(accumulate(len(each[0]) for each in groups))
    for length in (each for each in _LENGTHS if each in ends):
        card = groups[: ends.index(length) + 1]
        typed = text[card[0].start() : card[-1].end()]
        # Sixteen digits that stand alone may have their spaces anywhere.
        stands_alone = begins_run and card == groups and length == 16 and "".join(typed.split()).isdigit()
        is_fraction = typed.count(".") == 1 and len(card) == 2
        if is_fraction or (len(card) == 1 and _JOINED_AFTER.match(text, card[0].end())):
            continue
        digits = "".join(each[0] for each in card)
        if (stands_alone or _is_grouped_like_a_card(ends[: len(card)])) and is_card(digits):
            return card
        # Commas may list ids, and a first group of another size may be a number before the card.
        if "," not in typed and (ends[0] == 4 or card == groups) and _is_mistyped(card, digits):
            return card
    return []


def _mistyped_from(text: str, groups: list[re.Match[str]]) -> list[re.Match[str]]:
    """A number that is called a card need only begin like one. It may lack a digit, or have one too many."""
    ends = list(accumulate(len(each[0]) for each in groups))
    length = next((each for each in _LENGTHS if each in ends), None)
    card = groups[: ends.index(length) + 1] if length else []
    if not card or _JOINED_AFTER.match(text, card[-1].end()):
        return []
    digits = "".join(each[0] for each in card)
    return card if any(_is_issued(digits.ljust(16, "0")[:size]) for size in (16, 15, 14)) else []


def _is_issued(digits: str) -> bool:
    """Whether an issuer has numbers that begin like this and are this long."""
    from pydantic_extra_types.payment import PaymentCardBrand, PaymentCardNumber

    try:
        return PaymentCardNumber.validate_brand(digits) != PaymentCardBrand.other
    except ValueError:
        return False


def _is_mistyped(groups: Sequence[re.Match[str]], digits: str) -> bool:
    """Whether it is set out as on a card, give or take a digit. It gives the real one away."""
    return any(
        sum(abs(len(each[0]) - size) for each, size in zip(groups, sizes, strict=True)) <= 1
        and _is_issued(f"{digits}0"[: sum(sizes)])
        for sizes in _AS_PRINTED
        if len(sizes) == len(groups)
    )


def _is_grouped_like_a_card(ends: list[int]) -> bool:
    """Unlike a phone number with more digits after it, or an order's 302-1234567-1234567."""
    *breaks, length = ends
    evenly = [list(range(size, length, size)) for size in (1, 2)]
    return breaks in (*evenly, [4, 10], [6]) or all(each % 4 == 0 for each in breaks)
