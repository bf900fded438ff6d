"""The enumerator for each value of `memory`."""

from tests.conformance.weak.machine import sc_outcomes, tso_outcomes
from tests.conformance.weak.rc11 import rc11_outcomes

MODELS = {"sc": sc_outcomes, "tso": tso_outcomes, "c11": rc11_outcomes}
