"""Finds a card's security code in text. Its digits say nothing, so it is known by what stands beside it."""

import re
from collections.abc import Iterator

# These are never said of anything else. "CVC-1234" may be an id, and "[cvv]" is a stand-in.
_SURE_NAME = (
    r"cvv2?|cvc(?!-[0-9])2?|card verification (?:code|value|number)|cryptogramme(?: visuel)?"
    r"|(?:karten)?pr(?:ü|ue?)f(?:nummer|ziffer)n?"
)
# These are said of one-time codes too.
_LOOSE_NAME = (
    r"security (?:code|number|digits)|(?:digits?|numbers?|code) (?:on|at|from) the back"
    r"|c[oó]digo de seguridad|(?:d[ií]gitos|n[uú]meros|c[oó]digo) (?:de|del|al) (?:atr[aá]s|reverso|dorso)"
    r"|(?:karten)?sicherheits(?:code|nummer)|(?:ziffern|zahlen|nummer|code) auf der r(?:ü|ue)ckseite"
    r"|code de s[eé]curit[eé]|(?:chiffres|code) au (?:dos|verso)"
)
_CHINESE_NAME = r"安全[码碼]|背面的?[后後末]?[三四34]位"
_OF_A_PLACE = "".join(f"(?<!{each} )" for each in ("door", "gate", "alarm", "building", "locker", "pickup"))
_NAME = rf"(?:(?<![a-z\[])(?:(?P<sure>{_SURE_NAME})|{_OF_A_PLACE}(?:{_LOOSE_NAME}))(?![a-z])|{_CHINESE_NAME})"
_ANY_NAME = re.compile(_NAME, re.IGNORECASE)
# Every name has one of these. Looking for them first spares most texts a far slower search.
_STEMS = (
    *("cv", "curit", "segur", "sicher", "verific", "crypt", "fziffer", "fnummer", "安全"),
    *("the back", " atr", "verso", " dos", " dorso", "seite", "背面"),
)

_LINKING_WORDS = """
    is are was s it its that they re be should would reads says yes ok okay sure sorry actually
    the my this of on for back card visa amex mastercard credit debit code number no
    es son era sí si el la mi de del tarjeta código codigo
    ist sind lautet lauten ja der die meiner karte nummer
    est sont c oui le ma carte
"""
_MARK = r"[\s:=#,.*()\"'\u2019\-]"
_WHICH_CARD = r"(?<![0-9])(?:ending (?:in |with )?)?[0-9][0-9 \-]{2,21}[0-9](?= is )"
_WORD = rf"(?<![a-z])(?:{'|'.join(_LINKING_WORDS.split())})(?![a-z])|[是为為的就数字号码]"
_LINK = rf"(?:{_MARK}|{_WORD}|{_WHICH_CARD}){{0,24}}"
_DATE = r"(?:0?[1-9]|1[0-2]) ?/ ?(?:20)?[0-9]{2}(?![0-9])"
_UNIT = (
    r" ?(?:[$€£¥%元块円个件]|(?:dollars?|bucks|d[oó]lares|euros?|pounds?|pesos|francs?|yuan|cents?"
    r"|usd|eur|gbp|chf|units?|items?|pieces?|pcs|points?)(?![a-z]))"
)
# It is no part of an amount, a date, a time or an id, though an expiry date may be joined to it.
_ENDS = rf"(?:(?=[,/\-]{_DATE})|(?![0-9a-z_]|[.,:/\-][0-9]|{_UNIT}))"
_NOT_HALF_A_CODE = rf"(?:(?![ .\-]{{1,3}}[0-9])|(?=[ .\-]{{1,3}}(?:{_DATE}|(?:[0-9][ \-]?){{14}})))"
_AFTER_ITS_NAME = re.compile(
    rf"{_NAME}{_LINK}(?P<code>[0-9]{{3,4}}|[0-9](?:[ \-][0-9]){{2,3}}(?! [0-9])){_ENDS}"
    rf"(?! is \[cvv)(?(sure)|{_NOT_HALF_A_CODE})",
    re.IGNORECASE,
)
_BEFORE_ITS_NAME = re.compile(
    r"(?<![0-9a-z_#*$€£.\-/])(?<![0-9][ ,])(?P<code>[0-9]{3,4})"
    rf"(?: (?:is|es|ist|est) (?:the|my|el|mi|der|die|meine?|le|mon) | ?\(|是){_NAME}",
    re.IGNORECASE,
)

_GAP = r"[\s,;|/\-]{1,4}"
_EXPIRES = r"(?:exp[a-z]*\.?(?: date)?|valid (?:thru|until)|vence|caduca|g[uü]ltig bis|有效期)[ :]{0,3}"
_EXPIRY = rf"(?:{_EXPIRES})?(?:0?[1-9]|1[0-2])(?: ?[/.|\-] ?| )?(?:20)?[2-4][0-9]"
# With no expiry date to vouch for it, a number that other words follow may be a quantity or an address.
_STANDS_ALONE = (
    rf"(?=[ \t]*(?:[^\w \t]|\Z|{_EXPIRY}|{_EXPIRES}|谢谢"
    r"|(?:and|thanks?|please|name|zip|y|gracias|und|danke|et|merci)\b))"
)
_AFTER_A_CARD = re.compile(
    rf"{_GAP}(?P<expiry>{_EXPIRY}{_GAP})?(?:(?:and )?code:? )?(?P<code>[0-9]{{3,4}})"
    rf"{_ENDS}{_NOT_HALF_A_CODE}(?(expiry)|{_STANDS_ALONE})",
    re.IGNORECASE,
)
_AMEX = ("34", "37")
_ENDS_A_REQUEST = re.compile(r"[^.!?\u3002]{0,200}(?:[?\uff1f]|[.\u3002]?\s*\Z)")


def may_name_a_code(text: str) -> bool:
    lower = text.lower()
    return any(stem in lower for stem in _STEMS)


def find_named_codes(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the digits of each, in text of ordinary width."""
    for search in (_AFTER_ITS_NAME, _BEFORE_ITS_NAME) if may_name_a_code(text) else ():
        for found in search.finditer(text):
            yield *found.span("code"), re.sub("[^0-9]", "", found["code"])


def code_after(card: str, text: str, end: int) -> tuple[int, int, str] | None:
    """For the card that ends here. Only American Express has four digits; a year or a postcode has too."""
    found = _AFTER_A_CARD.match(text, end)
    if not found or (len(found["code"]) == 4 and not card.startswith(_AMEX)):
        return None
    return *found.span("code"), found["code"]


def asks_for_a_code(message: str) -> bool:
    """Whether it names one in a question, or in its last sentence."""
    return any(_ENDS_A_REQUEST.match(message, each.end()) for each in _ANY_NAME.finditer(message))
