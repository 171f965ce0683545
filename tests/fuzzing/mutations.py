"""Ways to damage a file. Most keep its outer form, since a reader refuses noise at its first bytes."""

import copy
import csv
import io
import json
import re

from tests.inventory.files.samples import unzipped, zipped

WORDS = [
    *(
        "",
        " ",
        "0",
        "-0",
        "-1",
        "0.5",
        "1e9",
        "1e308",
        "1e999",
        "1e-320",
        "1e999999999",
        "nan",
        "inf",
        "-inf",
        "9" * 20,
    ),
    *("9" * 5000, "0." + "0" * 400 + "1", "1,2.3", "1.2.3", "1 000", "²", "٣", "½", "1_0", "0x10", "5%", "%", "1/0"),
    *(
        "1-999999999",
        "9-1",
        "1..5",
        "3 kW",
        "kW",
        "1e400 W",
        "42U",
        "U",
        "yes",
        "TRUE",
        "null",
        "None",
        "#REF!",
        "=1+1",
    ),
    *("2025-02-30", "0001-01-01T00:00+23:59", "9999-12-31 23:59:59-23:00", "99999999:00", ":", "a:b", "a;b", "a|b"),
    *("\0", "\ufeff", "\u202e", "İ", "ß", "😀", '"', "'", "\\", "\n", "\r", "\t", "[", "{}", "[[1]]", "../x", "/"),
    *("x" * 300, "x" * 140_000, "a " * 3000, "(" * 3000, "1," * 3000, " " * 20_000 + "x", "1" + " " * 20_000 + "1"),
]
VALUES = [
    *(None, True, False, 0, -1, 1, 2, 0.5, 2.5, 1e-320, 1e-9, 10**6, 10**9, 2**63, 10**400, 1e308),
    *(float("nan"), float("inf"), [], [[]], [None], ["a", "a"], [[1, 2], [1, 2]], [{}], {}, {"a": {}}, {"name": []}),
    *("\ud800", {"\ud800": 1}, {"\0": "\0"}),
]
YAML = [
    "&a [*a]",
    "*a",
    "!!binary x",
    "!!set {a}",
    "!!int x",
    "!!timestamp x",
    "!x y",
    "? [a]",
    "<<: 1",
    "=",
    "0o9",
    "1:99",
]
XML_VALUE = re.compile(r'(?<==")[^"]*(?=")|(?<=>)[^<]+(?=<)')
XML_ELEMENT = re.compile(r"<(\w+)[^>]*/>|<(\w+)[^>]*>.*?</\2>")
XML_WORDS = ["A0", "XFD1048576", "A1:XFD1048576", "ZZZZ9", "A99999999999", "1048576", "s", "b", "d", "e", "str", "&e;"]


def in_bytes(data, random):
    data, at = bytearray(data), random.randrange(len(data) + 1)
    match random.randrange(6):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + random.randint(1, 40)]
        case 2:
            data[at:at] = data[max(0, at - 30) : at] * random.choice([1, 50])
        case 3:
            data[at:at] = random.choice(WORDS).encode()
        case 4:
            return data.decode(errors="replace").encode(random.choice(["utf-16", "utf-16-be", "utf-32", "utf-7"]))
        case _:
            data[at : at + 2] = random.choice([random.randbytes(2), b"\xff\xff", b"\0\0"])
    return bytes(data)


def in_json(data, random):
    document = json.loads(data)
    slots = list(_slots(document))
    (holder, key), (other, other_key) = random.choice(slots), random.choice(slots)
    alike = [each[at] for each, at in slots if at == key or type(each[at]) is type(holder[key])]
    match random.randrange(7):
        case 0:
            del holder[key]
        case 1 if isinstance(holder, list):
            holder.append(copy.deepcopy(holder[key]))
        case 1:
            holder[str(other_key)] = copy.deepcopy(other[other_key])
        case 2 | 3:
            holder[key] = copy.deepcopy(random.choice(alike))
        case 4:
            holder[key] = random.choice(WORDS)
        case _:
            holder[key] = random.choice(VALUES)
    return json.dumps(document).encode()


def _slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _slots(value[key])


def in_csv(data, random):
    rows = [row for row in csv.reader(io.StringIO(data.decode("utf-8-sig"))) if row]
    row, other = random.choice(rows), random.choice(rows)
    at = random.randrange(len(row))
    match random.randrange(8):
        case 0:
            rows.insert(random.randrange(len(rows)), list(row))
        case 1:
            rows = [each[:at] + each[at + 1 :] for each in rows]
        case 2:
            row[at] = random.choice(other)
        case 3:
            row[at] += random.choice(WORDS)
        case _:
            row[at] = random.choice(WORDS)
    text = io.StringIO()
    csv.writer(text, delimiter=random.choice(",,,;\t")).writerows(rows)
    return text.getvalue().encode()


def in_yaml(data, random):
    return _replace(re.compile(r"[\w.-]+"), data, random, lambda _: random.choice([*WORDS, *YAML * 4]))


def in_xml(data, random):
    if random.random() < 0.3:
        return _replace(XML_ELEMENT, data, random, lambda found: found * random.choice([0, 2]))
    return _replace(XML_VALUE, data, random, lambda _: random.choice([*WORDS, *XML_WORDS * 3]))


def _replace(pattern, data, random, new):
    text = data.decode()
    found = random.choice(list(pattern.finditer(text)))
    return (text[: found.start()] + new(found[0]) + text[found.end() :]).encode()


def in_archive(data, random):
    members = unzipped(data)
    name = random.choice(list(members))
    match random.randrange(12):
        case 0:
            del members[name]
        case 1:
            members[random.choice(WORDS)[:200] + random.choice(list(members))] = members.pop(name)
        case 2:
            members["inner.zip"] = data
        case _:
            members[name] = damaged(name, members[name], random)
    return zipped(members)


BY_SUFFIX = {"json": in_json, "csv": in_csv, "yaml": in_yaml, "xml": in_xml, "rels": in_xml}
BY_SUFFIX |= {"zip": in_archive, "xlsx": in_archive}


def damaged(name, data, random):
    if random.random() < 0.85:
        try:
            return BY_SUFFIX[name.rpartition(".")[2]](data, random)
        except Exception:  # Earlier damage has left no form to keep.
            pass
    return in_bytes(data, random)
