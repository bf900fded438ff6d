"""A recording's games and fixes as parts of a page. game.js and lesson.js bring them to life."""

import hashlib
import json
from html import escape
from string import ascii_uppercase

from kit.course.recording.schema import Fix, RecordedGame
from kit.program.source.highlight import CHANGES
from kit.site import notebook, prose
from kit.site.content import Content
from kit.view import cards, markup

_PICK = (
    "**Here you are the reviewer.** Each fix below is a change to this code: `-` marks the old "
    "lines and `+` the new. Predict whether it passes, and see what the grader found."
)
_GUESS = """<div class="guess scripted-only" role="group" aria-label="Your prediction for {name}">
<button type="button" value="passed">It passes</button>
<button type="button" value="failed">It fails</button></div><p class="judgement" role="status"></p>
<details class="verdict"><summary>The grader's verdict</summary>"""


def add_game(content: Content, game: RecordedGame, still: notebook.Output) -> None:
    data = {
        "positions": [each.model_dump() for each in game.positions],
        "sources": {
            name: prose.code_lines(text, kind) for name, (kind, text) in game.sources.items()
        },
    }
    script = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    content.add_frame('<div class="game scripted-only" role="group" aria-label="Be the scheduler">')
    content.add(f"<b>Your goal.</b> {cards.prose(game.goal)}", "goal")
    content.add_frame(f'<script type="application/json">{script}</script></div>')
    with content.box("unscripted-only"), content.unsearched():
        notebook.add_output(content, still)


def add_fixes(content: Content, fixes: tuple[Fix, ...]) -> None:
    with content.box("fixes"), content.unsearched():
        content.add(prose.markdown(_PICK))
        for letter, fix in zip(ascii_uppercase, fixes, strict=False):
            _add_fix(content, f"Fix {letter}", fix)


def _add_fix(content: Content, name: str, fix: Fix) -> None:
    key = hashlib.sha256(ascii(fix.diff).encode()).hexdigest()[:8]
    verdict = "passed" if fix.passed else "failed"
    content.add_frame(f'<div class="fix" data-key="{key}" data-verdict="{verdict}"><b>{name}</b>')
    coloured = prose.code_lines("\n".join(text for _, text in fix.diff), fix.language)
    lines = (
        markup.element("div", f"{escape(sign) or ' '} {html}", CHANGES.get(sign, ""))
        for (sign, _), html in zip(fix.diff, coloured, strict=False)
    )
    content.add(f"<pre>{''.join(lines)}</pre>", "change")
    content.add_frame(_GUESS.format(name=name))
    summary = "passes every schedule of each scenario." if fix.passed else "fails."
    content.add(markup.headline(f"{name} {summary}", fix.passed))
    for sign, scenario, purpose, failure in fix.rows:
        finding = failure and f"<br><b>{escape(failure)}</b>"
        content.add(
            f"<b>{escape(f'{sign} {scenario}')}:</b> {cards.prose(purpose)}{finding}", "row"
        )
    if fix.animation:
        content.add_frame("<details><summary>Watch it fail</summary>")
        notebook.add_output(content, {"data": fix.animation})
        transcript = escape(str(fix.animation.get("text/plain", "")))
        content.add(markup.details("Transcript", f"<pre>{transcript}</pre>"), "output transcript")
        content.add_frame("</details>")
    content.add_frame("</details></div>\n")
