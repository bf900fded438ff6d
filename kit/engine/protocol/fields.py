"""The made-up addresses of Python objects, by which the scheduler tells accesses apart.

An object has 64 bytes. Each of its attributes or keys is hashed to one of the last 62, and a list's
items to seven. The first stands for its size, and the second for the order of a dict's keys or for
the state of a stand-in. The constants reach the C as fields.h.
"""

import zlib
from functools import cache

OBJECT_BYTES = 64
OBJECT_SPACE = 1 << 56
SIZE, STATE = range(2)
LIST_BYTES = 8
LIFE = OBJECT_BYTES  # whether it is alive. No object has the next id, so the byte is free.

# The flags of `scheduler.use`. An access that has not begun may first wait for its turn. A loop
# does not wait for what is unwatched, and makes no progress by it.
WRITES, CHANGES, IS_TOUCH, BEGINS_ACCESS, ALSO_IN_CLASSES, UNWATCHED = 1, 2, 4, 8, 16, 32

# Added to a site's number: it is in the standard library, or stands for what goes just after it.
LIBRARY_SITE, DROP_SITE = 1 << 32, 1 << 33
ARGUMENT_SITE = 3  # where a call into C uses what it was passed


@cache
def offset_of(key: str | int) -> int:
    number = zlib.crc32(key.encode(errors="replace")) if isinstance(key, str) else hash(key)
    return 2 + number % (OBJECT_BYTES - 2)


def object_address(identity: int, name: str | None = None) -> int:
    return OBJECT_SPACE + identity * OBJECT_BYTES + (0 if name is None else offset_of(name))
