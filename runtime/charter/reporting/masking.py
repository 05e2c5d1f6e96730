"""For the sign-off: which personal values a spec masks, and which inputs still get them."""

from charter.reporting.markup import Content, Html, tag
from charter.reporting.wording import in_words
from charter_dsl import Spec
from charter_dsl.masks import CARD, CVV, Mask

_SAMPLE_CARD_ENDING = "4242"


def masking(spec: Spec) -> Content:
    return [
        tag(
            "p.prose",
            "A masked value is replaced before it is stored with a conversation or reaches a model.",
        ),
        CARD not in spec.masks and tag("p.callout.warn", "Card numbers are not masked."),
        CVV not in spec.masks and tag("p.callout.warn", "Cards' security codes are not masked."),
        bool(spec.masks) and tag("div.panel", tag("ul", (_mask(spec, each) for each in spec.masks.values()))),
    ]


def _mask(spec: Spec, mask: Mask) -> Html:
    samples = [form.sample for form in mask.forms if mask.name != CVV]
    inputs = [
        f"{name.replace('_', ' ')} of “{in_words(tool.name)}”"
        for tool in spec.tools.values()
        for name, slot in tool.inputs.items()
        if slot.unmasked == mask
    ]
    return tag(
        "li",
        "Cards' security codes" if mask.name == CVV else f"{in_words(mask.name)} numbers",
        bool(samples) and f", such as {' or '.join(samples)},",
        f" are masked, and appear as {mask.stand_in(samples[0] if samples else _SAMPLE_CARD_ENDING)}. ",
        f"Only these get the real value: {'; '.join(inputs)}." if inputs else "No tool gets the real value.",
    )
