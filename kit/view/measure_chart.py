"""A measurement as a bar for each median and a dot for each run: in plotly, SVG and text."""

import html
import math
from dataclasses import dataclass

from kit.base.words import shorten
from kit.view import markup, wording
from kit.view.picture.lettering import SANS_SCALE, text_width
from kit.view.picture.plotly_figure import INK_VARIABLE

_INK = "#787878"  # on a transparent background, the grey that reads on both light and dark
_WIDTH, _ROW, _TOP, _BOTTOM = 760, 38, 40, 52
_CHARACTER = 8  # pixels, generously
_LONGEST_NAME = 28
_LEAST_BARS = 240


@dataclass(frozen=True)
class Bar:
    name: str
    median: float
    samples: tuple[float, ...]
    ratio: float | None


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    bars: tuple[Bar, ...]

    def label(self, bar: Bar) -> str:
        ratio = "" if bar.ratio is None else f", {_ratio(bar.ratio)}×"
        return f"{_number(bar.median)} {self.unit}{ratio}"

    @property
    def legend(self) -> str:
        first = self.bars[0]
        ratio = "" if first.ratio is None else f" Ratios are to {_name(first)}."
        return f"Bars are medians of {len(first.samples)} runs; dots are the runs.{ratio}"

    @property
    def extent(self) -> tuple[float, float]:
        """The axis always includes zero, so that a small difference looks small."""
        values = [0.0, *(sample for bar in self.bars for sample in bar.samples)]
        low, high = min(values), max(values)
        padding = (high - low) * 0.03 or 1.0
        return low - padding, high + padding

    @property
    def margins(self) -> tuple[int, int]:
        names = max(len(_name(bar)) for bar in self.bars)
        labels = max(len(self.label(bar)) for bar in self.bars)
        return 16 + _CHARACTER * names, 16 + _CHARACTER * labels

    @property
    def least_width(self) -> int:
        """At which no text is cut. The legend is centred under the bars."""
        left, right = self.margins
        legend = text_width(self.legend, 12) + abs(left - right)
        return round(max(left + right + _LEAST_BARS, legend, text_width(self.title, 15) + 16))

    @property
    def height(self) -> int:
        return _TOP + _ROW * len(self.bars) + _BOTTOM


def as_text(chart: Chart) -> str:
    width = max(len(bar.name) for bar in chart.bars)
    rows = (
        f"  {bar.name:{width}}  {chart.label(bar)}"
        f" (from {_number(min(bar.samples))} to {_number(max(bar.samples))})"
        for bar in chart.bars
    )
    heading = f"{chart.title} (median of {len(chart.bars[0].samples)} runs)"
    return wording.printable("\n".join([heading, *rows]))


def as_plotly(chart: Chart) -> dict[str, object]:
    rows = list(range(len(chart.bars)))
    left, right = chart.margins
    medians = {
        "type": "bar",
        "orientation": "h",
        "x": [bar.median for bar in chart.bars],
        "y": rows,
        "width": 0.6,
        "marker": {"color": markup.BLUE, "opacity": 0.35},
        "hoverinfo": "skip",
    }
    runs = {
        "type": "scatter",
        "mode": "markers",
        "x": [sample for bar in chart.bars for sample in bar.samples],
        "y": [row for row in rows for _ in chart.bars[row].samples],
        "marker": {"color": markup.BLUE, "size": 7, "opacity": 0.8},
        "hoverinfo": "x",
    }
    beside = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 6, "showarrow": False}
    layout = {
        "template": {},
        "meta": {"kit": {"width": chart.least_width}},
        "title": {"text": f"<b>{_inked(chart.title)}</b>", "x": 0.01, "font": {"size": 15}},
        "height": chart.height,
        "margin": {"l": left, "r": right, "t": _TOP, "b": _BOTTOM},
        "font": {"color": _INK, "size": 13, "family": markup.SANS},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": False,
        "xaxis": {
            "title": {"text": _inked(chart.legend), "font": {"size": 12}},
            "range": list(chart.extent),
            "exponentformat": "none",
            "separatethousands": True,
            "tickangle": 0,
            "nticks": 5,
            "ticksuffix": f" {_plain(chart.unit)}",
            "gridcolor": markup.GREY_TINT,
            "zerolinecolor": markup.RULE,
            "fixedrange": True,
        },
        "yaxis": {
            "tickvals": rows,
            "ticktext": [_inked(_name(bar)) for bar in chart.bars],
            "range": [len(rows) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        "annotations": [
            {**beside, "y": row, "text": _inked(chart.label(chart.bars[row]))} for row in rows
        ],
    }
    return {"data": [medians, runs], "layout": layout, "config": {"displayModeBar": False}}


def as_svg(chart: Chart) -> str:
    left, right = chart.margins
    low, high = chart.extent

    def x(value: float) -> float:
        return round(left + (value - low) / (high - low) * (_WIDTH - left - right), 1)

    def text(at: float, y: float, content: str, attributes: str = "") -> str:
        escaped = html.escape(wording.printable(content))
        return f'<text x="{at}" y="{y}" fill="{_INK}" {attributes}>{escaped}</text>'

    parts = [
        text(8, 24, chart.title, 'font-size="15" font-weight="bold"'),
        text(left, chart.height - _BOTTOM / 2, chart.legend, 'font-size="12"'),
    ]
    for row, bar in enumerate(chart.bars):
        y = _TOP + _ROW * (row + 0.5)
        start, end = sorted((x(0), x(bar.median)))
        parts += [
            text(left - 8, y + 4, _name(bar), 'text-anchor="end"'),
            f'<path d="M{start} {y - 11}H{end}v22H{start}z" opacity="0.35"/>',
            *(f'<circle cx="{x(each)}" cy="{y}" r="3.5" opacity="0.8"/>' for each in bar.samples),
            text(_WIDTH - right + 6, y + 4, chart.label(bar)),
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{chart.height}" '
        f'font-family="sans-serif" font-size="13" fill="{markup.BLUE}">{"".join(parts)}</svg>'
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _ratio(value: float) -> str:
    """To no more digits than a timing is good for, and never rounded to nothing."""
    if 0 < abs(value) < 0.1:
        return f"{value:.{1 - math.floor(math.log10(abs(value)))}f}"
    return _number(value) if abs(value) >= 10 else f"{value:.2f}"


def _name(bar: Bar) -> str:
    return shorten(bar.name, _LONGEST_NAME)


def _plain(text: str) -> str:
    """Plotly reads tags in a label as markup, and dollar signs as mathematics."""
    return html.escape(wording.printable(text), quote=False).replace("$", "&#36;")


def _inked(text: str) -> str:
    """In the text colour of Lab's theme."""
    return f"<span style='fill:var({INK_VARIABLE},{_INK});{SANS_SCALE}'>{_plain(text)}</span>"
