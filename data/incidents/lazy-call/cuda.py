"""PyTorch's torch.cuda, cut down to how it starts and how it is seeded."""

import threading

_initialized = False
_initialization_lock = threading.Lock()
_tls = threading.local()  # each thread sees attributes of its own
_queued_calls = []
default_generator = None


class Generator:
    seed = "unseeded"


# Stands for starting the driver. There is no generator until then.
def _cuda_init():
    global default_generator
    default_generator = Generator()


def _lazy_init():
    global _initialized
    # A queued call may use CUDA, which brings its thread back here.
    if _initialized or getattr(_tls, "is_initializing", False):
        return
    with _initialization_lock:
        if not _initialized:
            _cuda_init()
            _tls.is_initializing = True
            for call in _queued_calls:
                call()
            _tls.is_initializing = False
            _initialized = True


def _lazy_call(call):
    if _initialized:
        call()
    else:
        _queued_calls.append(call)


def manual_seed(seed):
    def set_seed():
        default_generator.seed = seed

    _lazy_call(set_seed)


def initial_seed():
    _lazy_init()
    return default_generator.seed
