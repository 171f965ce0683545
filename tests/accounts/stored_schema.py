"""The stored OpenAPI schema, and what counts as breaking it.

To store the present one: python -m tests.accounts.stored_schema. That is refused if it would break a client.
"""

import json
import os
import re
import sys
from pathlib import Path

STORED = Path(__file__).resolve().parents[2] / "docs" / "openapi.json"
LOWER_BOUNDS, UPPER_BOUNDS = ("minimum", "minLength", "minItems"), ("maximum", "maxLength", "maxItems")
WIDENED = ("integer", "number")
# Format 2 lets a record do without these. Every record that format 1 allows still has them, as docs/api.md says.
OPTIONAL_IN_FORMAT_2 = re.compile(r"\.(orders\[]\.(build|servers)|support\[]\.(per_gpus|scope)) may now be ")


def present_schema():
    from drf_spectacular.generators import SchemaGenerator
    from drf_spectacular.renderers import OpenApiJsonRenderer

    return json.loads(OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True), renderer_context={}))


def breaking_changes(old, new):
    """Sentences. A request that was valid must stay so, and an answer must hold all that it held."""
    before, after = _operations(old), _operations(new)
    found = [f"{name} is gone" for name in before if name not in after]
    for name in before.keys() & after.keys():
        found += (f"{name}: {change}" for change in _in_operation(before[name], after[name]))
    return sorted(change for change in found if not OPTIONAL_IN_FORMAT_2.search(change))


def _operations(schema):
    paths = _inlined(schema["paths"], schema.get("components", {}).get("schemas", {}))
    return {f"{method.upper()} {path}": operation for path in paths for method, operation in paths[path].items()}


def _inlined(value, components):
    """Without references, as the name of a component is no part of the contract."""
    if isinstance(value, list):
        return [_inlined(each, components) for each in value]
    if not isinstance(value, dict):
        return value
    if "$ref" in value:
        return _inlined(components[value["$ref"].rpartition("/")[2]], components)
    whole = {key: _inlined(each, components) for key, each in value.items()}
    for part in whole.pop("allOf", ()):
        properties = part.get("properties", {}) | whole.get("properties", {})
        required = [*part.get("required", ()), *whole.get("required", ())]
        whole = part | whole | {"properties": properties, "required": required}
    return whole


def _in_operation(old, new):
    if old.get("operationId") != new.get("operationId"):
        yield "its operationId changed, and with it the name in generated clients"
    if any(scheme not in new.get("security", ()) for scheme in old.get("security", ())):
        yield "a way to authenticate is gone"
    yield from _in_shape(_parameters(old), _parameters(new), "parameters", is_sent=True)
    sent_before, sent_now = old.get("requestBody", {}), new.get("requestBody", {})
    if sent_now.get("required") and not sent_before.get("required"):
        yield "it now needs a body"
    yield from _in_content(sent_before, sent_now, "request", is_sent=True)
    for status, answer in old["responses"].items():
        if status in new["responses"]:
            yield from _in_content(answer, new["responses"][status], status, is_sent=False)
        else:
            yield f"the answer {status} is gone"


def _parameters(operation):
    named = {f"{each['in']}.{each['name']}": each for each in operation.get("parameters", ())}
    required = [name for name, each in named.items() if each.get("required")]
    return {"properties": {name: each["schema"] for name, each in named.items()}, "required": required}


def _in_content(old, new, place, is_sent):
    for media_type, content in old.get("content", {}).items():
        if media_type in new.get("content", {}):
            yield from _in_shape(content["schema"], new["content"][media_type]["schema"], place, is_sent)
        else:
            yield f"{place} is no longer {media_type}"


def _in_shape(old, new, place, is_sent):
    """Whatever the writer may write, the reader must take. A client writes requests by the old schema."""
    writer, reader = (old, new) if is_sent else (new, old)
    if reader.get("type") not in (None, writer.get("type")) and (writer.get("type"), reader["type"]) != WIDENED:
        yield f"{place} changed its type"
    if writer.get("nullable") and not reader.get("nullable"):
        yield f"{place} {'no longer takes' if is_sent else 'may now be'} null"
    for name in set(reader.get("required", ())) - set(writer.get("required", ())):
        yield f"{place}.{name} {'is now required' if is_sent else 'may now be missing'}"
    if is_sent:
        yield from (f"{place} {change}" for change in _narrowings(old, new))
    for name, inner in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from _in_shape(inner, new["properties"][name], f"{place}.{name}", is_sent)
        else:
            yield f"{place}.{name} is gone"
    for key in ("items", "additionalProperties"):
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from _in_shape(old[key], new[key], f"{place}[]", is_sent)


def _narrowings(old, new):
    if "enum" in new and not ("enum" in old and set(old["enum"]) <= set(new["enum"])):
        yield "takes fewer values"
    for key in ("default", "pattern", "format"):
        if old.get(key) != new.get(key) and key in (old if key == "default" else new):
            yield f"has another {key}"
    for key in (*LOWER_BOUNDS, *UPPER_BOUNDS):
        if key in new and (key not in old or (new[key] > old[key] if key in LOWER_BOUNDS else new[key] < old[key])):
            yield f"has a tighter {key}"


def main():
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    schema = present_schema()
    if STORED.exists() and (broken := breaking_changes(json.loads(STORED.read_text()), schema)):
        sys.exit("\n".join([*broken, "Not stored, since this would break clients of /api/v1/."]))
    STORED.write_text(json.dumps(schema, indent=1) + "\n")


if __name__ == "__main__":
    main()
