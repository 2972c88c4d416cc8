"""Put a mistake in the settings into words: which key, what is wrong, and what is allowed.

pydantic reports each mistake in its own terms. What a setting allows is read from its JSON schema,
so a new setting needs no message of its own.
"""

import difflib
import re
from typing import NamedTuple, get_args

from pydantic import TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import ErrorDetails

from gazebias.sessions.settings.base import Settings

TYPE_WORDS = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "null": "nothing",
}
BOUND_WORDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}


class Location(NamedTuple):
    """Where in the settings an error lies."""

    group: type[Settings]  # the innermost group on its path
    field: FieldInfo | None  # the last setting that its path names
    inner_keys: tuple[int | str, ...]  # the rest of its path, within that setting's value


def explain(model: type[Settings], error: ErrorDetails, other_keys: list[str]) -> str:
    """Return a sentence or two on one of the errors that validating `model` raised.

    `other_keys` are top-level keys that are allowed beside the model's own.
    """
    name = ".".join(str(part) for part in error["loc"]) or "the file"
    group, field, inner_keys = _locate(model, error["loc"])
    if error["type"] == "extra_forbidden":
        known = list(group.model_fields)
        if group is model:
            known += other_keys
        near = difflib.get_close_matches(str(error["loc"][-1]), known, n=1)
        guess = f" Did you mean {near[0]}?" if near else ""
        return f"{name} is not a setting.{guess} Allowed here: {', '.join(known)}."
    if error["type"] == "model_type":
        return f"{name} must hold settings as indented 'name: value' lines."
    if error["type"] == "missing":
        return f"{name} is missing. Add it."
    # A group's own check of several settings has written its message itself.
    if error["type"] == "value_error" and isinstance(error["input"], dict):
        return f"{name}: {error['msg'].removeprefix('Value error, ')}."
    given = "empty" if error["input"] is None else repr(error["input"])[:80]
    # So have the checks of a path (base.py), a name (conditions.py) and a range (intervals.py).
    if error["type"] in ("path", "name", "range"):
        return f"{name} is {given}. {error['msg']}"
    allowed = error["msg"] if field is None else _allowed(_schema(field, inner_keys))
    has_comma = re.fullmatch(r"-?\d+,\d+", str(error["input"]))
    hint = " Write decimals with a point, and thousands without a separator." if has_comma else ""
    return f"{name} is {given}. Allowed: {allowed}.{hint}"


def _locate(model: type[Settings], path: tuple[int | str, ...]) -> Location:
    """Follow an error's path down through the groups of settings."""
    field = None
    for depth, part in enumerate(path):
        if isinstance(part, int) or part not in model.model_fields:
            continue
        field = model.model_fields[part]
        kinds = (field.annotation, *get_args(field.annotation))
        groups = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Settings)]
        if not groups:
            return Location(model, field, path[depth + 1 :])
        model = groups[0]
    return Location(model, field, ())


def _schema(field: FieldInfo, inner_keys: tuple[int | str, ...]) -> JsonSchemaValue:
    """Return the schema of a field, or of the value under some keys if it holds a mapping."""
    schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    # pydantic ends the path with "[key]" when it is the last key that is wrong, and not its value.
    is_key_wrong = inner_keys[-1:] == ("[key]",)
    for _ in inner_keys[:-2] if is_key_wrong else inner_keys:
        if isinstance(schema.get("additionalProperties"), dict):
            schema = schema["additionalProperties"]
    return schema.get("propertyNames", schema) if is_key_wrong else schema


def _allowed(schema: JsonSchemaValue) -> str:
    """Describe the values that a JSON schema allows, as in "a whole number, at least 1"."""
    if "anyOf" in schema:
        options = schema["anyOf"]
        # An amount of money is a number or the same as text, and only the number is worth naming.
        if {option.get("type") for option in options} == {"number", "string"}:
            return _allowed(options[0])
        return " or ".join(map(_allowed, options))
    if "enum" in schema or "const" in schema:
        return ", ".join(str(value) for value in schema.get("enum", [schema.get("const")]))
    if schema.get("type") == "array":
        item = schema.get("items") or schema["prefixItems"][0]
        limits = dict.fromkeys(schema[key] for key in ("minItems", "maxItems") if key in schema)
        count = f" {' to '.join(map(str, limits))}" if "maxItems" in schema else ""
        return f"a list of{count} values in [brackets], each {_allowed(item)}"
    if schema.get("format") == "ipv4":
        return "four numbers joined by dots"
    if "pattern" in schema:
        return f"text that matches {schema['pattern']}"
    if "maxLength" in schema:
        return f"text of 1 to {schema['maxLength']} characters"
    bounds = [f"{words} {schema[key]:g}" for key, words in BOUND_WORDS.items() if key in schema]
    kind = TYPE_WORDS.get(schema.get("type", ""), "a group of 'name: value' lines")
    return ", ".join([kind, *bounds])
