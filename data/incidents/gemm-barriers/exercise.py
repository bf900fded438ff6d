"""What a fix of the buffer's protocol must survive, under C11."""

import threading


def _multiply(lib, blocks, factors):
    def read(me):
        for _ in blocks:
            lib.use_block(factors[me], me)

    everyone = range(len(factors))
    readers = [threading.Thread(target=read, args=(me,), name="reader") for me in everyone]
    for reader in readers:
        reader.start()
    for b in blocks:
        lib.share_block(b, len(readers))
    for reader in readers:
        reader.join()
    for me, a in enumerate(factors):
        found = lib.result(me)
        assert found == a * sum(blocks), f"{a} times the blocks {blocks} came to {found}"


def one_block(lib):
    """One block is handed to one reader."""
    _multiply(lib, [3], [10])


def plain_buffer(lib):
    """The buffer is ordinary memory, and is packed a second time."""
    lib.make_buffer_plain()
    _multiply(lib, [3, 4], [10])


def two_readers(lib):
    """The same with two readers, either of which may be the slower."""
    lib.make_buffer_plain()
    _multiply(lib, [3, 4], [10, 100])
