"""A result as one web page that needs no other file, to attach to a review."""

import html

from kit.trace.outcome import Outcome
from kit.view import markup, wording
from kit.view.picture import player
from kit.view.picture.animation import Animation
from kit.view.text.report import report_parts_html

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 {font}; max-width: 940px; margin: 20px auto; padding: 0 16px; }}
body {{ overflow-wrap: break-word; }}
h1 {{ font-size: 20px; }}
h2 {{ font-size: 17px; margin: 24px 0 0; }}
pre {{ overflow-wrap: anywhere; white-space: pre-wrap; }}
@media (max-width: 700px) {{ .kit-turn {{ width: auto !important; margin-left: 0 !important; }} }}
{style}
</style>
</head>
<body>
<main>
<h1>{heading}</h1>
{headline}
{reading}
{animation}
<h2>Report</h2>
{report}
</main>
{scripts}
</body>
</html>
"""


def result_page(
    outcome: Outcome, replay_call: str | None, subject: str, diagnosis: str = "", reading: str = ""
) -> str:
    """`subject` says what was checked. `diagnosis` goes under the verdict, and then `reading`,
    which is HTML.

    A result with no run to draw still gets its report.
    """
    from plotly.offline import get_plotlyjs

    animation, scripts = "", []
    if outcome.trace:
        heading = "The run that fails" if outcome.trace.failure else "One of the runs"
        animation = f"<h2>{heading}</h2>{Animation(outcome.trace, outcome.parting).player_html()}"
        scripts = [get_plotlyjs(), player.SCRIPT.read_text(encoding="utf-8")]
    headline, report = report_parts_html(outcome, replay_call)
    return _PAGE.format(
        title=html.escape(wording.printable(f"{outcome.verdict.value}: {subject}")),
        font=markup.SANS,
        style=player.STYLE.read_text(encoding="utf-8"),
        heading=markup.escape(subject),
        headline=headline + (diagnosis and markup.element("p", markup.escape(diagnosis))),
        reading=reading,
        animation=animation,
        report=report,
        scripts="".join(f"<script>{script}</script>" for script in scripts),
    )
