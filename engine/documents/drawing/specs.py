"""A Vega-Lite specification for each kind of chart."""

import math
from collections import Counter
from itertools import accumulate

from engine.documents import charts
from engine.documents.charts import Chart, percent, shown
from engine.documents.drawing.vega import (
    COLOURS,
    INK,
    LINE,
    MUTED,
    PALE,
    WIDTH,
    Rows,
    Spec,
    colour,
    date_axis,
    figure,
    layer,
    pixels,
    value_axis,
)
from engine.documents.layout import inline, wrap
from engine.documents.report import Report
from engine.documents.words import word

MOST_ACTORS = 24
MOST_TOOLTIPS = 150  # per line
DOT = {"type": "circle", "size": 110, "opacity": 1, "stroke": "white", "strokeWidth": 1}
GUIDE = {"color": MUTED, "strokeDash": [4, 3], "strokeWidth": 1}


def spec(chart: Chart, report: Report) -> Spec:
    match chart:
        case charts.BarChart():
            return _bars(chart)
        case charts.DotChart():
            return _dots(chart)
        case charts.LineChart():
            return _lines(chart)
        case charts.Timeline():
            return _timeline(chart)
        case charts.Network():
            return _network(chart, report)
        case charts.Calibration():
            return _calibration(chart, report)


def height(chart: Chart) -> float:
    """In pixels at full width, axis and legend included."""
    return float(spec(chart, Report(title=""))["height"]) + 60


def _bars(chart: charts.BarChart) -> Spec:
    rows = Rows([bar.label for bar in chart.bars])
    figures = [charts.bar_figure(chart, bar) for bar in chart.bars]
    bars = [
        {"y": y, "x": bar.value, "x2": 0, "tip": f"{bar.label}: {text}"}
        for y, bar, text in zip(rows.middles, chart.bars, figures, strict=True)
    ]
    return rows.figure([_strokes(bars, chart, color=COLOURS[0], strokeWidth=16)], figures)


def _dots(chart: charts.DotChart) -> Spec:
    rows = Rows([row.label for row in chart.rows])
    placed = list(zip(rows.middles, chart.rows, strict=True))
    spreads = [
        {"y": y, "x": row.spread[0], "x2": row.spread[1], "tip": charts.dot_figure(chart, row)}
        for y, row in placed
        if row.spread
    ]
    dots = [
        {
            "y": y,
            "x": dot.value,
            "series": inline(dot.series),
            "tip": f"{row.label} · {dot.series}: {shown(dot.value, chart.scale)}",
        }
        for y, row in placed
        for dot in reversed(row.dots)
    ]
    x, names = value_axis("x", chart), charts.dot_series(chart)
    layers = [
        _strokes(spreads, chart, color=PALE, strokeWidth=8, strokeCap="round"),
        layer(DOT, dots, x=x, y=pixels("y"), color=colour(names, legend=len(names) > 1)),
    ]
    if mark := chart.reference:
        line = [{"x": mark.value, "text": inline(f"{mark.label} {shown(mark.value, chart.scale)}")}]
        caption = {"type": "text", "dy": -8, "color": MUTED}
        layers.append(layer({"type": "rule", **GUIDE}, line, x=x))
        layers.append(layer(caption, line, x=x, y={"value": 0}, text={"field": "text"}))
    return rows.figure(layers, [charts.dot_figure(chart, row) for row in chart.rows])


def _strokes(rows: list[Spec], chart: charts.BarChart | charts.DotChart, **style: object) -> Spec:
    x = value_axis("x", chart)
    return layer({"type": "rule", **style}, rows, x=x, x2={"field": "x2"}, y=pixels("y"))


def _lines(chart: charts.LineChart) -> Spec:
    drawn = [series for series in chart.series if series.points]
    names = list(dict.fromkeys(series.name for series in drawn))
    place = {
        "x": date_axis([date for series in drawn for date, _ in series.points], ticks=7),
        "y": value_axis("value", chart),
        "color": colour(names, legend=True),
    }
    layers = []
    for series in drawn:
        points = [
            {"date": str(date), "value": value, "series": inline(series.name)}
            for date, value in series.points
        ]
        tips = [
            point | {"tip": f"{series.name} · {date}: {shown(value, chart.scale)}"}
            for point, (date, value) in zip(points, series.points, strict=True)
        ]
        line = {
            "type": "line",
            "interpolate": "step-after" if chart.steps else "linear",
            "strokeDash": [5, 4] if series.projected else [1, 0],
            "strokeJoin": "round",
        }
        dot = DOT | {"size": 50, "opacity": 1 if len(points) <= 24 else 0}
        layers.append(layer(line, points, **place))
        layers.append(layer(dot, tips[:: -(len(tips) // MOST_TOOLTIPS + 1)], **place))
    return figure(layers, 200)


def _timeline(chart: charts.Timeline) -> Spec:
    events = sorted(chart.events, key=lambda event: event.date)
    rows = Rows([event.label for event in events], cells=56)
    points = [
        {
            "y": y,
            "date": str(event.date),
            "fill": "white" if event.projected else COLOURS[0],
            "tip": f"{event.date}: {event.label}",
        }
        for y, event in zip(rows.middles, events, strict=True)
    ]
    dots = layer(
        DOT | {"stroke": COLOURS[0], "strokeWidth": 1.5, "size": 80},
        points,
        x=date_axis([event.date for event in events], ticks=4),
        y=pixels("y"),
        fill={"field": "fill", "type": "nominal", "scale": None},
    )
    return rows.figure([dots], [str(event.date) for event in events])


def _network(chart: charts.Network, report: Report) -> Spec:
    """Actors stand on two arcs, allies together, so that no name hides another."""
    degree = Counter(name for link in chart.links for name in (link.source, link.target))
    actors = _allies_together([name for name, _ in degree.most_common(MOST_ACTORS)], chart.links)
    per_side = math.ceil(len(actors) / 2)
    tall = max(120, per_side * 40)
    places, nodes, labels = {}, [], []
    for index, name in enumerate(actors):
        on_right = index < per_side  # down the right, then up the left
        row = index if on_right else 2 * per_side - 1 - index
        down, outward = (2 * row + 1) / per_side - 1, 1 if on_right else -1
        x, y = WIDTH / 2 + outward * 170 * (1 - down**2), tall / 2 * (1 + down)
        places[name] = (x, y)
        size = 60 + 240 * degree[name] / max(degree.values())
        nodes.append({"x": x, "y": y, "size": size, "tip": f"{name} ({degree[name]})"})
        lines = wrap(name, 22, most=2)
        label = {"x": x + outward * 16, "y": y - (len(lines) - 1) * LINE / 2}
        labels.append(label | {"text": "\n".join(lines), "side": "left" if on_right else "right"})
    moods = [word(report, mood) for mood in ("Neutral", "Friendly", "Hostile")]
    links = [
        dict(zip(("x", "y", "x2", "y2"), places[link.source] + places[link.target], strict=True))
        | {
            "series": inline(moods[(link.valence > 0) - (link.valence < 0)]),
            "tip": f"{link.source} → {link.target} · {link.label}".removesuffix(" · "),
        }
        for link in chart.links
        if link.source in places and link.target in places
    ]
    at = {"x": pixels("x"), "y": pixels("y")}
    ends = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    mood = colour(moods, ["#aab3bc", COLOURS[2], COLOURS[3]], legend=True)
    layers = [
        layer({"type": "rule", "strokeWidth": 1.8}, links, color=mood, **at, **ends),
        layer(DOT | {"color": INK}, nodes, size={"field": "size", "scale": None}, **at),
    ]
    for side in ("left", "right"):
        beside = [label for label in labels if label["side"] == side]
        layers.append(layer({"type": "text", "align": side}, beside, text={"field": "text"}, **at))
    return figure(layers, tall)


def _allies_together(actors: list[str], links: list[charts.Link]) -> list[str]:
    friendly = {frozenset((link.source, link.target)) for link in links if link.valence > 0}
    ordered: list[str] = []

    def place(actor: str) -> None:
        if actor not in ordered:
            ordered.append(actor)
            for other in actors:
                if frozenset((actor, other)) in friendly:
                    place(other)

    for actor in actors:
        place(actor)
    return ordered


def _calibration(chart: charts.Calibration, report: Report) -> Spec:
    """Each series has a line of sample sizes above the plot, where no dot can hide them."""
    names = list(dict.fromkeys(one.series for one in chart.bins))
    top = LINE * len(names) + 8

    def share(field: str, title: str, **scale: object) -> Spec:
        return {
            "field": field,
            "type": "quantitative",
            "scale": {"domain": [0, 1], **scale},
            "axis": {"format": ".0%", "tickCount": 5, "grid": field == "y"},
            "title": inline(word(report, title)),
        }

    at = {
        "x": share("x", "Forecast probability"),
        "y": share("y", "Observed frequency", range=[top + 260, top]),
    }
    bins = [
        {
            "x": one.predicted,
            "y": one.observed,
            "series": inline(one.series),
            "tip": f"{one.series}: {percent(one.predicted)} → {percent(one.observed)}"
            f" (n={one.count})",
        }
        for one in chart.bins
    ]
    counts = []
    for line, name in enumerate(names):
        own = sorted((one.predicted, one.count) for one in chart.bins if one.series == name)
        counts += [
            {"x": x, "y": LINE * line + 4, "series": inline(name), "text": f"n={count:,}"}
            for x, (_, count) in zip(_apart([x for x, _ in own]), own, strict=True)
        ]
    series, label = colour(names, legend=True), {"type": "text", "fontSize": 10}
    layers = [
        layer({"type": "line", **GUIDE}, [{"x": 0, "y": 0}, {"x": 1, "y": 1}], **at),
        layer(DOT, bins, color=series, **at),
        layer(label, counts, x=at["x"], y=pixels("y"), text={"field": "text"}, color=series),
    ]
    return figure(layers, top + 260)


def _apart(places: list[float], gap: float = 0.09) -> list[float]:
    """Rising places from 0 to 1, moved no more than it takes to leave a label's width between."""
    spaced = accumulate(places, lambda before, place: max(place, before + gap))
    return [min(place, 1 - gap * (len(places) - 1 - at)) for at, place in enumerate(spaced)]
