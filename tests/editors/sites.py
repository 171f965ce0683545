"""A site with one or two findings of each kind, beside racks that only look as if they had one."""


def rack(name, number, *feeds, **fields):
    return {"name": name, "hall": "H", "row": "A", "number": number, "power_kw": 5, "feeds": list(feeds)} | fields


def ailing_site():
    nodes = [{"name": "Grid", "capacity_kw": 900, "common": True}]
    nodes += [{"name": side, "capacity_kw": 200, "parent": "Grid"} for side in "ABC"]
    nodes += [{"name": name, "capacity_kw": 100, "parent": name[0]} for name in ("A1", "A2", "B1", "B2")]
    nodes += [{"name": "C1", "capacity_kw": 4, "parent": "C"}]
    servers = {"starved": "two", "short": "two-of-three", "fed": "three"}
    return {
        "site": "Ailing",
        "default_device_watts": 200,
        "halls": [{"name": "H", "power_kw": 60}],
        "power_nodes": nodes,
        "positions": [{"hall": "H", "row": "A", "first": 1, "last": 12, "feeds": ["A1", "B1"], "max_kw": 20}],
        "racks": [
            rack("sound", 1),
            rack("single", 2, "A1"),
            rack("shared", 3, "A1", "A2"),
            rack("four", 4, "A1", "A2", "B1", "B2"),
            rack("two", 5),
            rack("two-of-three", 6, "A1", "A2", "B1"),
            rack("three", 7, "A1", "B1", "C"),
            rack("hot", 8, power_kw=21),
            rack("weak", 9, "A1", "C1", power_kw=6),
            rack("vague", 10, power_kw=None),
        ],
        "device_types": [{"name": "DGX", "height_u": 8, "gpus": 8, "feeds_needed": 2}, {"name": "Box", "height_u": 1}],
        "devices": [
            *({"name": name, "rack": where, "device_type": "DGX"} for name, where in servers.items()),
            {"name": "mystery", "rack": "vague", "device_type": "Box"},
        ],
    }
