"""RC11's axioms, in the names of Lahav and others, "Repairing sequential consistency in C/C++11".

The one change is C++20's: only read-modify-writes continue a release sequence.
"""

from typing import NamedTuple

from tests.conformance.weak.relations import is_acyclic, is_irreflexive, plus, seq


class Graph(NamedTuple):
    reads: int = 0
    writes: int = 0
    fences: int = 0
    acquires: int = 0  # this and the next include the stronger orders
    releases: int = 0
    sc: int = 0
    loc: int = 0
    sb: int = 0
    rmw: int = 0
    rf: int = 0
    rf_inverse: int = 0
    mo: int = 0


def happens_before(g):
    rs = g.writes | plus(seq(g.rf, g.rmw))
    release = g.releases | seq(g.releases & g.fences, g.sb)
    acquire = g.acquires | seq(g.sb, g.acquires & g.fences)
    sw = seq(release, rs, g.rf, acquire)
    return plus(g.sb | sw) if sw else g.sb


def partial_sc(g, hb, rb, eco):
    sb_elsewhere, sc_fences = g.sb & ~g.loc, g.sc & g.fences
    scb = g.sb | seq(sb_elsewhere, hb, sb_elsewhere) | hb & g.loc | g.mo | rb
    psc_base = seq(g.sc | seq(sc_fences, hb), scb, g.sc | seq(hb, sc_fences))
    psc_f = seq(sc_fences, hb, sc_fences) | seq(sc_fences, hb, eco, hb, sc_fences)
    return psc_base | psc_f


def is_consistent(g):
    """But for the axiom that sb and rf form no cycle, which holds of every graph that is built."""
    rb = seq(g.rf_inverse, g.mo)
    if g.rmw and g.rmw & seq(rb, g.mo):  # atomicity
        return False
    hb, eco = happens_before(g), plus(g.rf | g.mo | rb)
    is_coherent = is_irreflexive(hb | seq(hb, eco))
    return is_coherent and (not g.sc or is_acyclic(partial_sc(g, hb, rb, eco)))
