"""All that the kit's Python knows of the processor. For the C, see kit/engine/c/arch."""

import platform
import re

_IS_X86 = platform.machine() == "x86_64"

FRAME_FLAGS = ("-pg", "-mfentry") if _IS_X86 else ()  # see frames.c
FRAME_REGISTER = {"x86_64": 6, "aarch64": 29}.get(platform.machine())  # as DWARF numbers it
# A frame that is aligned for a variable of its own is counted from the bottom, by one of these.
BOTTOM_REGISTERS = {"x86_64": (7, 3), "aarch64": (31, 19)}.get(platform.machine(), ())
# From a frame pointer up to its canonical frame address, if that is the same in every function.
# On x86, the return address and the saved pointer lie between.
FRAME_HEADER_BYTES = 16 if _IS_X86 else None

# Inline assembly, of x86 or ARM, that changes no memory and no register.
IDLE_INSTRUCTION = re.compile(
    r"|nop|pause|yield|rep|rep\s+nop|[lms]fence|isb|d[ms]b\s+\w+", re.IGNORECASE
)
