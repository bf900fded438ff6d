"""All that depends on the processor: arch.h for the C, and these for the Python."""

import platform
import re

FRAME_FLAGS = ("-pg", "-mfentry") if platform.machine() == "x86_64" else ()  # see frames.c

# Inline assembly, of x86 or ARM, that changes no memory and no register.
IDLE_INSTRUCTION = re.compile(
    r"|nop|pause|yield|rep|rep\s+nop|[lms]fence|isb|d[ms]b\s+\w+", re.IGNORECASE
)
