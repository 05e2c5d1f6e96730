"""Finds a card's security code: three or four digits where one is likely, unless they are something else."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping

# "CVC-1234" may be an id, and "[cvv]" is a stand-in.
_SHORT_NAME = r"cvv2?|(?:cvc2?|cv[2n]|ccv|csc|cid)(?!-[0-9]{4})"
_LONG_NAME = (
    r"card verification (?:code|value|number)|cryptogramme|(?:karten)?pr(?:ü|ue?)f(?:nummer|ziffer)n?"
    r"|sec(?:urity)? (?:code|number|digits)|(?:digits?|numbers?|code) (?:on|at|from) (?:the )?back"
    r"|c[oó]digo de seguridad|(?:d[ií]gitos|n[uú]meros|c[oó]digo) (?:de|del|al) (?:atr[aá]s|reverso|dorso)"
    r"|(?:karten)?sicherheits(?:code|nummer)|(?:ziffern|zahlen|nummer|code) auf der r(?:ü|ue)ckseite"
    r"|code de s[eé]curit[eé]|(?:chiffres|code) au (?:dos|verso)"
)
_OTHER_CODES = "door gate alarm building locker pickup zip post postal area promo discount voucher error"
_START = r"(?<![a-z])(?!(?<=\[)cvv(?: #[0-9]+)?\])" + "".join(
    f"(?<!{each} )" for each in _OTHER_CODES.split()
)
_NAME = re.compile(
    rf"(?i){_START}(?:{_SHORT_NAME}|{_LONG_NAME})(?![a-z])|安全[码碼]|背面的?[后後末]?[三四34]位"
)
_NAME_OR_CODE = re.compile(
    rf"{_NAME.pattern}|{_START}(?:code|c[oó]digo)(?![a-z]| postal)|(?<![号號编])[码碼]"
)
# Every name has one of these. Looking for them first spares most texts a far slower search.
_STEMS = re.compile(
    "cv|csc|cid|sec |curit|segur|sicher|verific|crypt|fziffer|fnummer|安全"
    "| back| atr|verso| dos| dorso|seite|背面"
)
_LEADS_TO_A_NAME = re.compile(r"(?i) (?:is|es|ist|est) [a-z]{2,5} | ?\(|是")
_ENDS_A_REQUEST = re.compile(r"[^.!?\u3002]{0,200}(?:[?\uff1f]|[.\u3002]?\s*\Z)")
_REACH = 60

_GAP = r"[\s,;|/\-)]{1,6}"
_EXPIRES = r"(?:exp[a-z]{0,7}\.?(?: date)?|valid (?:thru|until)|vence|caduca|g[uü]ltig bis|有效期)[ :]{0,3}"
_MONTH = r"(?:jan|ene|f[eé][bv]|m[aä][iry]|a[bpv]r|ju[nil]|a[ugo][goû]|sep|o[ck]t|nov|d[eéi][cz])[a-z]{0,7}"
_YEAR = r"(?:20)?[2-4][0-9](?![0-9])"
_EXPIRY = rf"(?:{_EXPIRES})?(?:(?:0?[1-9]|1[0-2])(?: ?[/.|\-] ?| )|0[1-9]|1[0-2]|\b{_MONTH}\.? ?){_YEAR}"
_CURRENCY = r"[$€£¥]|(?:usd|eur|gbp|chf)(?![a-z])"
_UNIT_OR_STREET = (
    rf" ?(?:{_CURRENCY}|[%元块円个件号室]|(?:dollar|buck|d[oó]lare|euro|pound|peso|franc|yuan|cent|unit|item"
    r"|piece|pc|point|credit|mile|day|minute|kg|km|gb|rue|avenue)s?\b)"
    r"|(?: (?!the |and |on |at |in )[a-z.]{1,20}){1,3} (?:street|st|road|rd|avenue|ave|boulevard|blvd"
    r"|(?-i:Lane|Ln|Drive|Dr|Way|Court|Place))\b"
)
_LABEL = (
    r"\b(?:order|bill|invoice|booking|ticket|id|error|ending(?: in| with)?|ends in|for|pay|charge|top up"
    r"|amount|total|zip|room|apt|suite|unit|box|(?:calle|avenida)(?: [^\W\d]{1,20}){1,3},?)"
    r"|stra(?:ss|ß)e|str\.|weg|platz"
)
_MORE_DIGITS = r"(?:[ .,:/]| ?- ?|\) ?)[0-9]+"
# An expiry date, a postcode, an amount or an address may follow. Other digits make it a longer number.
_ENDS = (
    rf"(?:(?=(?!-[0-9]{{4}}|-..-)(?:{_GAP})?{_EXPIRY}(?![ \-][0-9]{{3}})| [0-9]{{5}}\b(?!{_MORE_DIGITS})"
    rf"| (?!000)[0-9.,]{{1,9}}(?:{_UNIT_OR_STREET}))|(?![a-z_]|{_MORE_DIGITS}|{_UNIT_OR_STREET}| is [0-9\[]))"
)
_CODE = rf"(?P<code>[0-9]{{3,4}}|[0-9](?:[ \-][0-9]){{2,3}})(?![0-9]){_ENDS}"
# All but the first choice are there to be passed over, so that no part of them is taken for a code.
_NUMBER = re.compile(
    rf"(?P<expiry>{_EXPIRY}{_GAP})?(?:{_CODE}|\[cvv[ #0-9]{{0,6}}\])(?:{_GAP}{_EXPIRY})?"
    rf"|{_EXPIRY}(?![ \-]?[0-9]{{1,2}}\b)|\[\w{{1,40}} [#*][\w *]{{1,10}}\]"
    rf"|(?:{_LABEL})[ :#]{{1,2}}[0-9]+(?![ .,:/\-]?[0-9])|(?:{_CURRENCY}) ?[0-9][0-9.,]*"
    r"|(?:[a-z_](?<!\bis)(?<!\bits)(?<!code)[#\-]?|(?<=[^\s;] )#)[0-9]+(?:[\-/.][0-9]+)*"
    rf"|\+?[0-9]+(?:{_MORE_DIGITS})*",
    re.IGNORECASE,
)
_BEFORE_MORE_DIGITS = re.compile(rf"(?i)((?:{_SHORT_NAME})[^\w\]]{{0,4}}(?:is )?[0-9]{{3,4}}) (?=[0-9])")


def may_name_a_code(text: str) -> bool:
    return bool(_STEMS.search(text.lower()))


def find_codes(text: str, cards: Mapping[int, str], *, is_asked: bool) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the digits of each, in text of ordinary width. `cards` are by where they end."""
    if not (is_asked or cards or may_name_a_code(text)):
        return
    name = _NAME_OR_CODE if is_asked or cards else _NAME
    named, first_card = [each.end() for each in name.finditer(text)], min(cards, default=len(text))
    # Only American Express has four digits; a year or a postcode has too.
    longest = 4 if any(card.startswith(("34", "37")) for card in cards.values()) else 3
    # Names are blanked, or "cvv737" would pass for an id. What follows "cvv 737" is no part of it.
    bare = name.sub(lambda each: ";" * len(each[0]), _BEFORE_MORE_DIGITS.sub(r"\1;", text))
    for found in (each for each in _NUMBER.finditer(bare) if each["code"]):
        (start, end), digits = found.span("code"), re.sub("[^0-9]", "", found["code"])
        names_before, link = bisect(named, start), _LEADS_TO_A_NAME.match(text, end)
        if (
            is_asked
            or (cards and len(digits) <= longest and (start > first_card or found["expiry"]))
            or (names_before and start - named[names_before - 1] <= _REACH)
            or (link and name.match(text, link.end()))
        ):
            yield start, end, digits


def speaks_of_a_code(message: str) -> bool:
    return bool(_NAME_OR_CODE.search(message))


def asks_for_a_code(message: str) -> bool:
    """Whether it names one in a question, or in its last sentence."""
    names = _NAME.finditer(message) if may_name_a_code(message) else ()
    return any(_ENDS_A_REQUEST.match(message, each.end()) for each in names)
