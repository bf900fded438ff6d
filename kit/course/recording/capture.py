"""An IPython extension under which each game that is displayed also stores its recording.

Only `kit refresh` and `kit verify` load it, so a learner's kernel never does that work.
"""

from typing import Any

from IPython.core.formatters import BaseFormatter
from traitlets import ObjectName, Unicode

GAME_TYPE = "application/vnd.postmortem-kit.game+json"


class _GameFormatter(BaseFormatter):
    format_type = Unicode(GAME_TYPE)
    print_method = ObjectName("_repr_recording_")
    _return_type = dict


def load_ipython_extension(shell: Any) -> None:
    formatter = shell.display_formatter
    formatter.formatters[GAME_TYPE] = _GameFormatter(parent=formatter)
