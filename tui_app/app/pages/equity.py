"""A stock's verdict, scorecard and debate, in the report's own sections."""

from collections.abc import Iterable

from engine.documents.report import Report, Section, Span, Text, has_content, section
from engine.documents.rewrite import reworded
from engine.equity.analysis.sections import (
    argument_sections,
    cited_points,
    valuation_section,
    verdict_blocks,
)
from engine.equity.scoring.section import figures_section, scorecard_sections
from engine.equity.wording import title_of
from storage.records.equity import Analysis, Argument, Scorecard
from tui_app.app.messages import translated
from tui_app.app.pages.links import facts, ink, page
from tui_app.app.view import RunView
from tui_app.app.words import N_, _, language

INKS = {"BUY": "good", "ADD": "good", "SELL": "bad", "DO NOT INITIATE": "bad", "REVIEW": "warn"}
_RESULTS = {"pass": "good", "marginal": "warn", "unknown": "warn", "fail": "bad"}
# The engine's headings and labels, which are shown in the interface's language.
_LABELS = {
    *(N_("BUY"), N_("HOLD"), N_("DO NOT INITIATE"), N_("SELL"), N_("REVIEW"), N_("ADD")),
    *(N_("WATCH"), N_("ANALYSE"), N_("NONE"), N_("held"), N_("watchlist"), N_("candidate")),
    *(N_("no data"), N_("filtered"), N_("passed"), N_("failed"), N_("quick"), N_("full")),
    *(N_("Scorecards"), N_("Gates and flags"), N_("Figures"), N_("Valuation"), N_("Debate")),
    *(N_("Risk views"), N_("Reviews"), N_("Analysts"), N_("Valuation range"), N_("Scorecard")),
    *(N_("Line"), N_("Points"), N_("Test"), N_("Inputs"), N_("Gate"), N_("Result"), N_("Detail")),
    *(N_("Flag"), N_("Effect"), N_("Figure"), N_("Value"), N_("Period"), N_("Working")),
    *(N_("pass"), N_("marginal"), N_("unknown"), N_("fail"), N_("By the rules:")),
    *(N_("Bull"), N_("Bear"), N_("Bull's reply"), N_("Bear's reply"), N_("Manager")),
}


def stock_page(title: str, sections: Iterable[Section]) -> Report:
    """What code wrote is put in the interface's language. What is cited stays as it is."""

    def shown(line: Text) -> Text:
        return [one if one.citations or one.verbatim else _shown(one) for one in line]

    return reworded(page(title, *sections), shown)


def _shown(span: Span) -> Span:
    if colour := INKS.get(span.text) or _RESULTS.get(span.text):
        return ink(_(span.text), f"{colour} bold" if span.bold else colour)
    if language() == "en" or not (words := span.text.strip()):
        return span
    ours = _(words) if words in _LABELS else translated(words)
    return span.model_copy(update={"text": span.text.replace(words, ours)})


def analysis_of(view: RunView, ticker: str | None = None) -> Analysis | None:
    """A screen's full analysis is saved after its quick one."""
    return next(reversed(view.load(Analysis, group=ticker)), None)


def verdict_sections(analysis: Analysis) -> list[Section]:
    return [
        section(_("Verdict"), *verdict_blocks(analysis)),
        section(_("What would change it"), cited_points(analysis.breakers)),
        valuation_section(analysis),
    ]


def scorecard_page(card: Scorecard) -> Report:
    ceiling = section("", facts({_("The rules allow at best"): card.ceiling}))
    sections = [ceiling, *scorecard_sections(card), figures_section(card)]
    return stock_page(title_of(card.company), sections)


def all_about(view: RunView, ticker: str) -> list[Section]:
    analysis, card = analysis_of(view, ticker), view.get(Scorecard, ticker)
    sections = [
        *(verdict_sections(analysis) if analysis else ()),
        *(scorecard_sections(card) if card else ()),
        *argument_sections(view.load(Argument, group=ticker)),
    ]
    return list(filter(has_content, sections))
