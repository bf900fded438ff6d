"""The one error that the kit raises for input that it cannot use."""


class KitError(Exception):
    """Bad input. The message names the cause and, where there is one, the cure."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through the kit's own frames.
        return [f"{type(self).__name__}: {self}"]
