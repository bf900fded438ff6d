"""What a search can conclude."""

from enum import StrEnum


class Verdict(StrEnum):
    PASSED = "passed"
    INCONCLUSIVE = "inconclusive"
    DEADLOCK = "deadlock"
    LIVELOCK = "livelock"
    ASSERTION = "assertion"
    USE_AFTER_FREE = "use-after-free"
    CRASH = "crash"
    MISUSE = "misuse"
    DATA_RACE = "data-race"

    @property
    def is_failure(self) -> bool:
        return self not in (Verdict.PASSED, Verdict.INCONCLUSIVE)

    def __repr__(self) -> str:
        return repr(self.value)
