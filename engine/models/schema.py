"""A reply type as the JSON Schema that models are sent, in OpenAI's strict form."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

T = TypeVar("T")
Schema = dict[str, Any]
Narrowing = Mapping[str, Mapping[str, Any]]

_NOT_SENT = {"title", "default", "$defs", "discriminator", "uniqueItems", "x-strong-only"}


def exactly(count: int) -> dict[str, int]:
    return {"minItems": count, "maxItems": count}


def between(fewest: int, most: int) -> dict[str, int]:
    return {"minItems": min(fewest, most), "maxItems": most}


def picked(items: Sequence[T], numbers: Iterable[int]) -> list[T]:
    """The items that a reply names, counting from 1. Repeats and references to nothing go."""
    return [items[n - 1] for n in dict.fromkeys(numbers) if 1 <= n <= len(items)]


@cache
def _declared(reply: type[BaseModel]) -> Schema:
    return reply.model_json_schema()


def schema_for(reply: type[BaseModel], *, small: bool, narrow: Narrowing) -> Schema:
    """`narrow` adds keywords to the fields that it names, at any depth."""
    root = _declared(reply)

    def strict(node: Schema) -> Schema:
        if "$ref" in node:  # inlined, since several providers refuse references
            target = root["$defs"][node["$ref"].rpartition("/")[2]]
            return strict(target | {key: value for key, value in node.items() if key != "$ref"})
        result = {key: value for key, value in node.items() if key not in _NOT_SENT}
        small_only = result.pop("x-small", {})
        if "const" in result:
            result["enum"] = [result.pop("const")]
        if "items" in result:
            result["items"] = strict(result["items"])
        if branches := result.pop("oneOf", None) or result.get("anyOf"):
            result["anyOf"] = [strict(branch) for branch in branches]
        if "properties" in result:
            result.pop("description", None)  # a class's docstring is for programmers
            result["properties"] = {
                name: _merged(strict(field), narrow.get(name, {}))
                for name, field in result["properties"].items()
                if not (small and field.get("x-strong-only"))
            }
            result |= {"required": list(result["properties"]), "additionalProperties": False}
        return result | small_only if small else result

    return strict(root)


def _merged(schema: Schema, keywords: Mapping[str, Any]) -> Schema:
    merged = schema | dict(keywords)
    if "items" in keywords:
        merged["items"] = schema["items"] | keywords["items"]
    return merged


def clamp(value: Any, schema: Schema) -> Any:
    """Cut lists to their stated length, which not every provider enforces."""
    if len(shapes := [one for one in schema.get("anyOf", ()) if one.get("type") != "null"]) == 1:
        schema = schema | shapes[0]
    if isinstance(value, list) and "items" in schema:
        return [clamp(item, schema["items"]) for item in value[: schema.get("maxItems")]]
    if isinstance(value, dict) and "properties" in schema:
        return {key: clamp(item, schema["properties"].get(key, {})) for key, item in value.items()}
    return value
