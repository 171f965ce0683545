"""A plan's `rests_on`, and the same in its headline and assumptions. Needs no Django."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.guesses import guesses, tally
from optimizer.site.words import counted, listed
from planner.planning.premises import density, findings
from planner.planning.premises.evidence import Evidence

CLAUSES_IN_A_HEADLINE = 3


def with_rests_on(document: Document, plan: Document) -> Document:
    """`document` is the planning document. A plan that says what it rests on is left as it is."""
    if "rests_on" in plan:
        return plan
    plan = plan | {"rests_on": (found := rests_on(document, plan))}
    assumptions = [*plan["assumptions"], found["summary"], *found["sentences"]]
    return plan | {"headline": qualified(plan["headline"], plan), "assumptions": assumptions}


def qualified(headline: str, plan: Mapping[str, Any]) -> str:
    """The headline, followed by the assumptions that decide the plan."""
    return f"{headline} {qualifier_of(plan)}".rstrip()


def qualifier_of(plan: Mapping[str, Any]) -> str:
    """Empty unless assumptions decide the plan. A plan stored by an earlier version has no `rests_on`."""
    return plan.get("rests_on", {}).get("qualifier", "")


def plain_assumptions(plan: Mapping[str, Any]) -> list[str]:
    """Those that `rests_on` does not hold, for where that is shown too."""
    found = plan.get("rests_on", {})
    shown = {found.get("summary"), *found.get("sentences", ())}
    return [sentence for sentence in plan.get("assumptions", ()) if sentence not in shown]


def rests_on(document: Document, plan: Document) -> Record:
    evidence, guessed = Evidence(document, plan), guesses(document)
    counts = tally(document, guessed)
    found = [
        *findings.misfits(evidence),
        *findings.uneven_phases(evidence),
        *findings.floor(evidence, guessed, counts["assumed_positions"]),
        *findings.no_power_limit(evidence),
        *density.dense_racks(evidence),
        *findings.ratings(evidence, guessed, counts["assumed_ratings"]),
        *findings.loads(evidence, counts["assumed_kw"]),
        *findings.uncounted_loads(evidence),
        *findings.other_figures(evidence, guessed),
        *findings.caveats(evidence),
    ]
    deciding = [finding for finding in found if finding.clause]
    unproven = findings.on_assumed_floor(evidence, guessed)
    return counts | {
        "racks_on_assumed_floor": len(unproven),
        "gpus_on_assumed_floor": sum(rack.get("gpus", 0) for rack in unproven),
        "decisive": bool(deciding),
        "decided_by": list(dict.fromkeys(finding.kind for finding in deciding)),
        "qualifier": _qualifier([finding.clause for finding in deciding]),
        "summary": summary_of(counts),
        "sentences": list(dict.fromkeys(finding.sentence for finding in (*deciding, *found))),
    }


def summary_of(counts: Record) -> str:
    ratings, positions = counted(counts["assumed_ratings"], "rating"), counted(counts["assumed_positions"], "position")
    parts = (f"{findings.kw(counts['assumed_kw'])} of existing load", ratings, positions)
    amounts = (counts[f"assumed_{name}"] for name in ("kw", "ratings", "positions"))
    # Where none is assumed, all three are named, which says what was looked for.
    return f"Assumed, not stated: {listed(list(compress(parts, amounts)) or list(parts))}."


def _qualifier(clauses: list[str]) -> str:
    if not clauses:
        return ""
    more = len(clauses) - CLAUSES_IN_A_HEADLINE
    shown = clauses[:CLAUSES_IN_A_HEADLINE] + [f"and {more:,} more"] * (more > 0)
    return f"This rests on assumptions: {'; '.join(shown)}."
