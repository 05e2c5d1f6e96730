"""The report of runs and recorded conversations."""

from collections.abc import Sequence

from charter.reporting import scoreboard, tallies
from charter.reporting.browser import browser
from charter.reporting.groups import Group
from charter.reporting.markup import counted, tag
from charter.reporting.page import Section, page


def runs_page(groups: Sequence[Group]) -> str:
    domains = dict.fromkeys(name for group in groups for name in group.domain_names)
    runs = sum(bool(group.run) for group in groups)
    total = counted(sum(len(group.conversations) for group in groups), "conversation")
    lead = [
        tag("p.lead", f"{total} in {counted(runs, 'run')}" if runs == len(groups) else total),
        *(
            tag("p.callout.warn", tag("b", group.name), ": ", note)
            for group in groups
            for note in group.notes
        ),
    ]
    sections = [
        Section("scores", "Scores", scoreboard.scores(groups)),
        Section("policies", "Side by side" if runs > 1 else "The run", scoreboard.side_by_side(groups)),
        Section("failures", "Why they failed", tallies.causes(groups)),
        Section("rules", "Rules", tallies.rules(groups)),
        Section("cost", "Cost", tallies.cost(groups)),
        Section("tasks", "Tasks", tallies.tasks(groups)),
        Section("conversations", "Conversations", browser(groups)),
    ]
    kind = "Evaluation report" if runs else "Conversation report"
    title = ", ".join(domains) or groups[0].name
    return page(kind, title, lead, sections, ["runs.css", "browser.css", "browser.js"])
