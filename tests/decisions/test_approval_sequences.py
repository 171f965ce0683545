"""Random sequences of approve, install, withdraw, rename and delete, against a model that knows no names."""

import random
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import pytest

from planner.decisions.approvals import service
from planner.decisions.whatif.service import record_of
from planner.planning import answering
from planner.runs import parts
from planner.runs.models import Run, State
from planner.sites import editing, importing
from tests.runs import samples

SUPPLY = 12
PLACES = [(hall, number) for hall in range(2) for number in range(1, 5)]


@dataclass
class Plan:
    approval: object
    # Each rack with where it came from, or None, and where it goes.
    steps: dict
    servers: int
    stage: str = "approved"


@dataclass
class World:
    """`floor` is where each rack really stands. The inventory shows that with the open plans laid over it."""

    user: object
    rng: random.Random
    floor: dict = field(default_factory=dict)
    plans: list = field(default_factory=list)
    deleted: set = field(default_factory=set)
    seen: Counter = field(default_factory=Counter)

    def __post_init__(self):
        self.halls, self.rows, self.node = ["H0", "H1"], ["A", "A"], "UPS A"
        old = [{"name": f"r{n}", **self.at((0, n)), "power_kw": 1, "movable": True, "feeds": ["UPS A"]} for n in (1, 2)]
        site = samples.site(max_moves=2, builds=[samples.build(supply=SUPPLY)]) | {
            "halls": [{"name": name} for name in self.halls],
            "power_nodes": [{"name": name, "capacity_kw": 900} for name in ("UPS A", "UPS B")],
            "positions": [
                {"hall": hall, "row": "A", "first": 1, "last": 4, "feeds": ["UPS A", "UPS B"]} for hall in self.halls
            ],
            "racks": old,
        }
        stored = importing.apply(site)
        self.site, self.scenario = stored.site, stored.scenario
        self.floor = {rack.pk: (0, rack.number) for rack in self.site.racks.all()}
        self.movable, self.own_feed = set(self.floor), set(self.floor)

    def at(self, place):
        return {"hall": self.halls[place[0]], "row": self.rows[place[0]], "number": place[1]}

    def open(self):
        return [plan for plan in self.plans if plan.stage == "approved"]

    def steps(self, plan):
        return {rack: step for rack, step in plan.steps.items() if rack not in self.deleted}

    def shown(self):
        racks = {rack: (place, "active") for rack, place in self.floor.items()}
        for plan in self.open():
            racks |= {rack: (place, "planned") for rack, (_, place) in plan.steps.items()}
        return {rack: state for rack, state in racks.items() if rack not in self.deleted}

    def left(self):
        return SUPPLY - sum(plan.servers for plan in self.plans if plan.stage != "withdrawn")

    def attempt(self, name, allowed, act):
        self.seen[name, allowed] += 1
        if allowed:
            return act()
        with pytest.raises(service.Refused):
            act()
        return None

    def approve(self):
        shown = self.shown()
        free = [place for place in PLACES if place not in {place for place, _ in shown.values()}]
        self.rng.shuffle(free)
        movers = self.rng.sample(sorted(self.movable & shown.keys()), min(1, len(self.movable & shown.keys())))
        steps = {rack: (shown[rack][0], free.pop()) for rack in movers if free}
        new = free[: self.rng.randint(0, 1)]
        servers = self.rng.randint(1, 3) * len(new)
        if not (steps or new):
            return
        self.site.refresh_from_db()
        document = importing.snapshot(self.scenario)
        moves = [{"rack": self.site.racks.get(pk=rack).name, **self.at(to)} for rack, (_, to) in steps.items()]
        racks = [self.at(place) | {"build": "b", "servers": servers} for place in new]
        answer = answering.review(document, {"racks": racks, "moves": moves})
        run = Run.objects.create(
            **{"site": self.site, "scenario": self.scenario, "site_revision": self.site.revision, "time_limit": 1},
            **{"state": State.DONE, "status": "feasible", "heartbeat": self.site.updated},
        )
        parts.attach(parts.packed({"input": document, "answer": answer}, site_id=self.site.pk), run)
        accept = partial(service.approve, self.user, run, acknowledged=service.check(run).digest)
        if approval := self.attempt("approve", servers <= self.left(), accept):
            added = self.site.racks.exclude(pk__in=shown).values_list("pk", flat=True)
            steps |= {rack: (None, place) for rack, place in zip(added, new, strict=True)}
            self.plans.append(Plan(approval, steps, servers))

    def install(self):
        if not self.open():
            return
        plan = self.rng.choice(self.open())
        steps, earlier = self.steps(plan), self.open()[: self.open().index(plan)]
        waits = any(
            rack in steps or origin in [place for _, place in steps.values()]
            for other in earlier
            for rack, (origin, _) in self.steps(other).items()
        )
        gone, allowed = len(plan.steps) - len(steps), bool(steps) and not waits
        if gone:
            self.attempt("install unaware", False, lambda: service.mark_installed(self.user, plan.approval))
        self.attempt("install", allowed, lambda: service.mark_installed(self.user, plan.approval, without=gone))
        if allowed:
            plan.stage = "installed"
            self.floor |= {rack: place for rack, (_, place) in steps.items()}
            self.own_feed -= steps.keys()

    def withdraw(self):
        if not self.open():
            return
        plan = self.rng.choice(self.open())
        steps, later = self.steps(plan), self.open()[self.open().index(plan) + 1 :]
        taken = {place for rack, (place, _) in self.shown().items() if rack not in steps}
        allowed = not any(steps.keys() & other.steps.keys() for other in later)
        allowed &= taken.isdisjoint(origin for origin, _ in steps.values())
        self.attempt("withdraw", allowed, lambda: service.withdraw(self.user, plan.approval))
        if allowed:
            plan.stage = "withdrawn"

    def rename(self):
        hall, name, site = self.rng.randrange(2), f"N{self.rng.randrange(10**9)}", self.site
        table = self.rng.choice(["halls", "positions", "power_nodes", "racks"])
        if table == "halls":
            pk, self.halls[hall] = site.halls.get(name=self.halls[hall]).pk, name
        elif table == "positions":
            pk, self.rows[hall] = site.positions.get(hall__name=self.halls[hall]).pk, name
        elif table == "power_nodes":
            pk, self.node = site.power_nodes.get(name=self.node).pk, name
        elif not (pk := self.rng.choice(sorted(self.shown()) or [None])):
            return
        editing.update_records(site, table, {pk: {"row" if table == "positions" else "name": name}})

    def delete(self):
        if racks := sorted(self.shown()):
            self.deleted.add(rack := self.rng.choice(racks))
            editing.delete_records(self.site, "racks", [rack])

    def compare(self):
        stored = {
            rack.pk: (
                rack.hall.name,
                rack.row,
                rack.number,
                rack.status or "active",
                [n.name for n in rack.feeds.all()],
            )
            for rack in self.site.racks.select_related("hall").prefetch_related("feeds")
        }
        assert stored == {
            rack: (*self.at(place).values(), status, [self.node] * (status == "active" and rack in self.own_feed))
            for rack, (place, status) in self.shown().items()
        }
        assert record_of(self.scenario)["builds"][0]["supply"] == self.left()
        for plan in self.open():
            assert plan.approval.undone() == len(plan.steps) - len(self.steps(plan))


@pytest.mark.once
def test_random_sequences_keep_to_the_model(db, user):
    seen = Counter()
    for seed in range(6):
        world = World(user, random.Random(seed), seen=seen)
        acts = [world.approve, world.install, world.withdraw, world.rename, world.delete]
        for act in world.rng.choices(acts, weights=[6, 3, 4, 3, 1], k=25):
            act()
            world.compare()
    assert {(act, allowed) for act in ("install", "withdraw") for allowed in (True, False)} <= seen.keys()
    assert seen["install unaware", False]
