"""The lines that set a domain's currency, time zone and clock."""

from zoneinfo import ZoneInfo, available_timezones

from charter_dsl import syntax as s
from charter_dsl.checker.model import Model
from charter_dsl.clock import Zone, is_datetime
from charter_dsl.diagnostics import suggest
from charter_dsl.display import Currency, Locale


def read_locale(model: Model) -> Locale:
    """Read the spec's locale, and report any setting that cannot be used."""
    problems, currency, zone = model.problems, Currency(), Zone()
    for node in (
        node for declaration in model.declarations for node in (declaration, *declaration.children())
    ):
        match node:
            case s.Currency(value=sample):
                if not Currency.like(sample.value):
                    fix = 'write 1234.56 as your customers would: "$1,234.56", "1.234,56 €" or "¥1,234"'
                    problems.error(sample.span, "this is not a sample of a currency", fix)
                currency = Currency.like(sample.value) or currency
            case s.Timezone(value=name):
                try:
                    zone = Zone(ZoneInfo(name.value))
                except (LookupError, ValueError, OSError):
                    help = suggest(name.value, available_timezones(), 'write a name such as "Europe/Paris"')
                    problems.error(name.span, f'there is no time zone "{name.value}"', help)
            case s.Clock(value=moment) if not is_datetime(moment.value):
                problems.error(
                    moment.span, "this is not a date and time", 'write it like "2026-04-15T12:00:00"'
                )
    return Locale(currency, zone)
