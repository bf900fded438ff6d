"""What a fix of the reducer must survive. Each rank is given the steps of its backward pass."""

import ctypes
import threading

PARAMS = {"bottom": 0, "top": 1, "position": 2}
FULL = ("top", "all-to-all", "bottom", "position")


def _without(name, steps=FULL):
    return tuple(step for step in steps if step != name)


def _gradient(name, rank, iteration):
    return -(100 * iteration + 10 * PARAMS[name] + rank + 1)


def _iterate(lib, rank, reducer, passes, iteration):
    """Returns how many all-reduces began before the last step."""
    steps = passes[rank]
    lib.prepare_for_backward(reducer, sum(1 << PARAMS[step] for step in steps if step in PARAMS))
    early = 0
    for step in steps:
        if step == "all-to-all":
            lengths = (ctypes.c_int * 3)(rank, rank, rank)
            lib.all_to_all(rank, lengths, 3)
            assert list(lengths) == [1 - rank] * 3, f"the all-to-all gave {list(lengths)}"
        else:
            before = lib.calls_made(rank)
            lib.compute_gradient(reducer, PARAMS[step], _gradient(step, rank, iteration))
            early += lib.calls_made(rank) - before if step != steps[-1] else 0
    lib.finalize_backward(reducer)
    for name, param in PARAMS.items():
        total = sum(_gradient(name, user, iteration) for user in (0, 1) if name in passes[user])
        assert lib.gradient(reducer, param) == total, (
            f"the gradient of {name} is not the ranks' sum"
        )
    return early


def _run_rank(lib, rank, passes, twice):
    reducer = ctypes.byref(lib.ddp_init(rank))
    _iterate(lib, rank, reducer, passes, 0)
    if twice:
        lib.rebuild_buckets(reducer)
        early = _iterate(lib, rank, reducer, passes, 1)
        if passes[rank] == FULL:
            assert early, "in the second iteration, no all-reduce began before the last gradient"


def _train(lib, *passes, twice=False):
    ranks = [
        threading.Thread(target=_run_rank, args=(lib, rank, passes, twice), name=f"rank {rank}")
        for rank in (0, 1)
    ]
    for thread in ranks:
        thread.start()
    for thread in ranks:
        thread.join()


def uneven(lib):
    """Rank 1 does not use the position weights."""
    _train(lib, FULL, _without("position"))


def mirrored(lib):
    """Rank 0 does not use the position weights, for two iterations."""
    _train(lib, _without("position"), FULL, twice=True)


def no_bottom(lib):
    """Rank 1 does not use the bottom layer."""
    _train(lib, FULL, _without("bottom"))


def no_top(lib):
    """Rank 0 does not use the top layer, so its backward pass begins with the all-to-all."""
    _train(lib, _without("top"), FULL)


def another_model(lib):
    """The position weights come before the all-to-all, and rank 1 does not use them."""
    steps = ("position", "top", "all-to-all", "bottom")
    _train(lib, steps, _without("position", steps))


def top_comes_last(lib):
    """Only the top layer comes after the all-to-all, but for the position weights on rank 0."""
    steps = ("bottom", "all-to-all", "position", "top")
    _train(lib, steps, _without("position", steps))


def overlap(lib):
    """With equal ranks, the second iteration sends some gradients while it computes the rest."""
    _train(lib, FULL, FULL, twice=True)
