"""Python's logging module as it was before 3.7.1, cut down to its locks."""

import threading

_lock = threading.RLock()  # the module's lock, which guards the two below
_loggers = {}
_handlerList = []


class Handler:
    def __init__(self):
        self.createLock()
        with _lock:
            _handlerList.append(self)

    def createLock(self):
        self.lock = threading.RLock()

    def handle(self, record):
        with self.lock:
            self.emit(record)


class StreamHandler(Handler):
    def __init__(self, write):
        super().__init__()
        self.write = write

    def emit(self, record):
        self.write(record)
        self.write("\n")


class MemoryHandler(Handler):
    def __init__(self, target=None):
        super().__init__()
        self.target = target

    def emit(self, record):
        self.target.handle(record)


class Logger:
    parent = None
    handler = None

    def info(self, record):
        if self.handler:
            self.handler.handle(record)
        if self.parent:
            self.parent.info(record)


root = Logger()


def getLogger(name):
    with _lock:
        if name not in _loggers:
            _loggers[name] = Logger()
            _loggers[name].parent = root
        return _loggers[name]
