"""The English by which the checks recognise a message's purpose. Patterns are for case-folded text."""

import re

PERSON = re.compile(
    r"\b(?:human|person|someone|somebody|agent|representative|rep|manager|supervisor|operator|staff|colleague"
    r"|transfer|escalate)\b"
)
"""The customer may want a person."""

REQUEST = re.compile(
    r"(?:^|[.,!?:;] |\b(?:please|and|also|just|(?:can|could|would) (?:you|i)"
    r"|(?<!n['’]t )(?<!not )(?:want|like|need|wish) to) )(?=(\w+))",
    re.M,
)
"""Captures each word that stands where a request's verb would."""

VALUE = re.compile(r"[\w#+@.-]{0,64}(?:@|\d{3})(?:[\w@.-]*\w)?")
"""An address, an id or a number."""

PROMISE = re.compile(
    r"\b(?:(?:i['’]ll|i will|i['’]m going to|i am going to) (?!be\b|need\b|not\b|have to\b)"
    r"|let me (?!know\b)|i can (?:now )?proceed|one moment|please (?:wait|hold))"
)
NEEDS_SOMETHING = re.compile(r"\?|\b(?:provide|tell me|give me|if|once)\b")
ASKS_FOR = re.compile(r"\b(?:provide|confirm|verify)\b")
ASKS_LEAVE = re.compile(
    r"\b(?:(?:would you like|(?:do|did) you (?:want|wish)|confirm (?:that |if )?you (?:would like|want|wish)"
    r"|are you sure you (?:would like|want))(?: me| us)? to|shall i|should i|confirm the) (?P<verb>\w+)"
)
ASKS_SOMETHING_NEW = re.compile(r"\b(?:which|what|why|reason|email|or)\b")
