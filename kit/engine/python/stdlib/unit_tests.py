"""Adapts `unittest.main` and `TextTestRunner`, which would only print a failure and go on."""

import sys
from types import ModuleType
from typing import Any

from kit.base.errors import KitError
from kit.engine.c.scheduler import not_modelled
from kit.engine.python.access.failures import fail_with


def _fail_if_raised(*arguments: Any) -> None:
    if raised := arguments[-1]:
        fail_with(raised[1])


def adapt(unittest: Any) -> None:
    class Result(unittest.TestResult):  # type: ignore[misc]
        pass

    for kind in (Result, unittest.TextTestResult):
        kind.addError = kind.addFailure = kind.addSubTest = _fail_if_raised

    def main(module: Any = "__main__", *others: object, **options: object) -> None:
        if others or options.keys() - {"verbosity", "exit", "failfast", "buffer"}:
            not_modelled("these arguments of unittest.main")
        tested = module if isinstance(module, ModuleType) else sys.modules[module]
        tests = unittest.TestLoader().loadTestsFromModule(tested)
        if not tests.countTestCases():
            raise KitError(
                f"unittest.main finds no test in {tested.__name__}, so there is nothing to check. "
                "A test is a method of a TestCase, with a name that starts with `test`."
            )
        result = tests.run(Result())
        if options.get("exit", True):
            sys.exit(not result.wasSuccessful())

    unittest.main = main
