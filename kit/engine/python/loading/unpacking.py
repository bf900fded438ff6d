"""Opens a parcel in the worker, where its functions get rewritten code."""

import io
import marshal
import pickle
from collections.abc import Callable
from types import CodeType

from kit.base.errors import KitError
from kit.engine.python.loading import sources
from kit.engine.python.loading.imports import load_ahead
from kit.engine.python.rewrite.rewriter import CELL_GETTER
from kit.engine.python.rewrite.scopes import code_objects
from kit.program.parcel import Parcel


def unpack(parcel: Parcel) -> Callable[..., object]:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, marshalled: bytes) -> CodeType:
            code = marshal.loads(marshalled)
            return _rewritten(code, parcel.texts[code.co_filename])

    for text in parcel.texts.values():
        load_ahead(text)
    scenario: Callable[..., object] = Unpacker(io.BytesIO(parcel.pickled)).load()
    return scenario


def _rewritten(code: CodeType, text: str) -> CodeType:
    def namesakes(module: CodeType) -> list[CodeType]:
        return [
            other
            for other in code_objects(module)
            if (other.co_name, other.co_firstlineno) == (code.co_name, code.co_firstlineno)
            and CELL_GETTER not in other.co_varnames
        ]

    visible = namesakes(sources.compile_visibly(code.co_filename, text))
    if len(visible) > 1:  # lambdas that share a line
        spans = set(code.co_positions())
        shared = [len(spans.intersection(other.co_positions())) for other in visible]
        visible = [visible[shared.index(max(shared))]] if shared.count(max(shared)) == 1 else []
    if not visible or visible[0].co_freevars != code.co_freevars:
        raise KitError(
            f"{code.co_name} does not match its source, which may have changed since it was "
            "defined. Run its cell, or import its file, again."
        )
    return visible[0]
