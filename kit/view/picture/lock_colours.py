"""One colour for each lock, shared by the lanes and the wait-for graph."""

from itertools import cycle

from kit.trace.steps import Trace
from kit.view.picture.scene import Fill

# Okabe-Ito, less the vermilion that means trouble. A name always goes with the colour.
_HUES = ("86,180,233", "230,159,0", "0,158,115", "204,121,167", "200,190,40")


def lock_fills(trace: Trace) -> dict[str, Fill]:
    locks = dict.fromkeys(hold.lock for step in trace.steps for hold in step.held)
    fills = (Fill(f"rgba({hue},0.4)", f"rgb({hue})") for hue in cycle(_HUES))
    return dict(zip(locks, fills, strict=False))
