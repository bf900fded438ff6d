"""Makes the README's moving picture from a real search: python -m tests.course.docs.picture"""

import threading

import kit
from kit.view.picture.storyboard import storyboard
from kit.view.picture.svg_picture import svg_picture
from tests.support.places import ROOT

PICTURE = ROOT / "docs/animation.svg"
STEP_SECONDS, LAST_SECONDS = 1, 5


def full_disk(lib):
    lib.set_disk_full(True)
    flusher = threading.Thread(target=lib.FlushWAL, name="flusher")
    switcher = threading.Thread(target=lib.SwitchMemtable, name="switcher")
    flusher.start()
    switcher.start()
    flusher.join()
    switcher.join()


def moving_picture():
    """Each frame covers the one before, so a viewer that animates nothing shows the last."""
    result = kit.explore(full_disk, kit.incident("wal-lock-order").original)
    board = storyboard(result.trace, result.outcome.parting)
    seconds = STEP_SECONDS * (len(board.scenes) - 1) + LAST_SECONDS
    frames, rules = [], []
    for number, (scene, caption) in enumerate(zip(board.scenes, board.captions, strict=True)):
        frames.append(f'<g id="f{number}">{svg_picture(scene, board.height, caption)}</g>')
        start = number * STEP_SECONDS / seconds
        rules.append(
            f"#f{number}{{animation:f{number} {seconds}s step-end infinite}}"
            f"@keyframes f{number}{{0%{{opacity:0}}{start:.2%}{{opacity:1}}}}"
        )
    opening = frames[0][frames[0].index("<svg") : frames[0].index("<title>")]
    style = f"<style>@media (prefers-reduced-motion:no-preference){{{''.join(rules)}}}</style>"
    # The frames inherit the font, since their style scales any text under a font of its own.
    body = "\n".join(frames).replace(opening, '<svg class="kit">')
    return f"{opening}{style}\n{body}\n</svg>\n"


if __name__ == "__main__":
    PICTURE.write_text(moving_picture(), encoding="utf-8")
