"""Binary relations on events, each a matrix of bits in one integer.

So `|`, `&` and `& ~` are union, intersection and difference. A set is its identity relation.
"""

from functools import reduce

MOST_EVENTS = 64
_COLUMN = sum(1 << MOST_EVENTS * row for row in range(MOST_EVENTS))


def pair(first, second):
    return 1 << MOST_EVENTS * first + second


IDENTITY = sum(pair(event, event) for event in range(MOST_EVENTS))


def _compose(left, right):
    result = 0
    while left and right:
        middle = (right.bit_length() - 1) // MOST_EVENTS
        row = right >> MOST_EVENTS * middle
        right ^= row << MOST_EVENTS * middle
        result |= (left >> middle & _COLUMN) * row  # copies the row to each event that leads there
    return result


def seq(*relations):
    """Composition, which the paper writes with semicolons."""
    return reduce(_compose, relations)


def plus(relation):
    while (longer := relation | seq(relation, relation)) != relation:
        relation = longer
    return relation


def is_irreflexive(relation):
    return not relation & IDENTITY


def is_acyclic(relation):
    return is_irreflexive(plus(relation))
