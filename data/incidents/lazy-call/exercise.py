"""What a fix of _lazy_call must survive."""

import threading


def _start(name, work):
    thread = threading.Thread(target=work, name=name)
    thread.start()
    return thread


def stays_lazy(lib):
    """Seeding does not start CUDA. Once it has started, a call runs before `_lazy_call` returns."""
    lib.manual_seed(1)
    assert lib.default_generator is None, "seeding started CUDA"
    assert lib.initial_seed() == 1, "the queued seed was lost"
    lib.manual_seed(2)
    assert lib.default_generator.seed == 2, "the call was put off though CUDA had started"


def exactly_once(lib):
    """A call that is made while another thread starts CUDA runs once, and not too early."""
    generators = []
    loader = _start("loader", lib._lazy_init)
    lib._lazy_call(lambda: generators.append(lib.default_generator))
    loader.join()
    assert len(generators) == 1, f"the call ran {len(generators)} times"
    assert generators[0] is not None, "the call ran before CUDA had started"


def nested_after(lib):
    """After CUDA has started, a call makes another."""
    lib._lazy_init()
    lib._lazy_call(lambda: lib.manual_seed(42))
    assert lib.default_generator.seed == 42, "the inner call was lost"


def nested_before(lib):
    """A queued call uses CUDA, and makes another call."""
    lib._lazy_call(lambda: (lib.initial_seed(), lib.manual_seed(42)))
    assert lib.initial_seed() == 42, "the inner call was lost"


def last_seed_wins(lib):
    """One thread seeds twice while another starts CUDA. The second seed is the one that stays."""
    lib.manual_seed(1)
    loader = _start("loader", lib._lazy_init)
    lib.manual_seed(2)
    loader.join()
    assert lib.initial_seed() == 2, "the older seed was applied last"


def two_users(lib):
    """Two threads use CUDA for the first time. It starts once, and neither finds it unseeded."""
    generators = []
    lib._lazy_call(lambda: generators.append(lib.default_generator))
    lib.manual_seed(42)

    def use():
        assert lib.initial_seed() == 42, "CUDA was used before the queue had been run"

    loader = _start("loader", use)
    use()
    loader.join()
    assert generators == [lib.default_generator], "CUDA was started, or a call was run, twice"


def delegated(lib):
    """After CUDA has started, a call waits for a helper thread, which seeds."""
    lib._lazy_init()
    lib._lazy_call(lambda: _start("helper", lambda: lib.manual_seed(42)).join())
    assert lib.default_generator.seed == 42, "the helper's call was lost"
