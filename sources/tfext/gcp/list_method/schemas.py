"""Works out from a document what a JMESPath expression gives. A misspelled field would give null, and no error."""

from typing import Any

from tfext.errors import SourceError, quote, suggest
from tfext.gcp.list_method.secrets import bears_secret
from tfext.listing.expressions import Expression, wrong_brackets

# A schema as documents write it. The empty one stands for anything. SECRET marks what lies in a secret field.
Schema = dict[str, Any]
SECRET = "tfext-secret"


class Schemas:
    """The named schemas of one document."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._named = document.get("schemas", {})

    def resolve(self, schema: Schema) -> Schema:
        return self._named.get(schema["$ref"], {}) if "$ref" in schema else schema

    def fields(self, schema: Schema) -> dict[str, Schema]:
        return {name: self.resolve(field) for name, field in schema.get("properties", {}).items()}

    def inner(self, schema: Schema) -> Schema:
        """Of an array's elements, or a map's values."""
        found = self.resolve(schema.get("items") or schema.get("additionalProperties") or {})
        return {**found, SECRET: schema[SECRET]} if SECRET in schema else found

    def result_of(self, expression: Expression, given: Schema) -> Schema:
        """Refuses a field that the document lacks."""
        return self._evaluate(expression.tree, given, expression.subject)

    def _evaluate(self, node: dict[str, Any], given: Schema, subject: str) -> Schema:
        def on(child: dict[str, Any], schema: Schema = given) -> Schema:
            return self._evaluate(child, schema, subject)

        def element_of(whole: Schema, wanted: str = "array") -> Schema:
            if (kind := whole.get("type", "any")) not in (wanted, "any"):
                raise wrong_brackets(subject, kind, of_values=wanted == "object")
            return self.inner(whole)

        children = node["children"]
        match node["type"]:
            case "field":
                return self._field(given, node["value"], subject)
            case "current" | "identity" | "slice":
                return given
            case "index":
                return element_of(given)
            case "subexpression" | "index_expression" | "pipe":
                for child in children:
                    given = on(child, given)
                return given
            case "flatten":
                element = element_of(on(children[0]))
                return _array(self.inner(element) if element.get("type") == "array" else element)
            case "projection" | "value_projection" | "filter_projection":
                element = element_of(
                    on(children[0]), "object" if node["type"] == "value_projection" else "array"
                )
                projected, *_ = [on(child, element) for child in children[1:]]
                return _array(projected)
            case "multi_select_dict":
                return {"type": "object", "properties": {p["value"]: on(p["children"][0]) for p in children}}
            case "multi_select_list":
                first, *others = map(on, children)
                return _array(first if all(other == first for other in others) else {})
            case "or_expression":
                left, right = map(on, children)
                return left if left == right else {}
            case "function_expression":
                values = [on(child) for child in children if child["type"] != "expref"]
                for child in (child for child in children if child["type"] == "expref" and values):
                    on(child["children"][0], self.inner(values[0]))
            case _:
                for child in children:
                    on(child)
        return {}

    def _field(self, owner: Schema, name: str, subject: str) -> Schema:
        kind = owner.get("type", "any")
        if kind not in ("object", "any"):
            hint = f"Write [].{name} for each element." if kind == "array" else "Use @ for the value itself."
            raise SourceError(f"{subject} looks for {quote(name)} in a value of type {kind}. {hint}")
        if "properties" not in owner:
            return self.inner(owner)
        if name not in owner["properties"]:
            raise SourceError(
                f"{subject} names no field {quote(name)} of the reply. {suggest(name, owner['properties'])}"
            )
        field = self.resolve(owner["properties"][name])
        secret = owner.get(SECRET) or (bears_secret(owner, name, field) and name)
        return {**field, SECRET: secret} if secret else field

    def secrets_in(self, schema: Schema) -> set[str]:
        """The fields that can hold secrets, at any depth."""
        found, waiting, seen = set(), [schema], set()
        for current in waiting:
            if SECRET in current:
                found.add(current[SECRET])
            elif current and id(current) not in seen:
                seen.add(id(current))
                waiting += [self.inner(current), *(self._field(current, n, "") for n in self.fields(current))]
        return found

    def masked(self, value: Any, schema: Schema, hidden: set[str]) -> Any:
        """A copy with null for each secret. Adds the names of their fields to `hidden`."""
        if isinstance(value, list):
            return [self.masked(element, self.inner(schema), hidden) for element in value]
        if not isinstance(value, dict):
            return value
        copy: dict[str, Any] = {}
        known = schema.get("properties", {})
        for name, inner in value.items():
            field = self.resolve(known[name]) if name in known else self.inner(schema)
            # Cloud Asset holds whole machines where its document says nothing.
            is_machines = not known and name == "metadata" and isinstance(inner, dict) and "items" in inner
            if inner and (is_machines or bears_secret(schema, name, field)):
                hidden.add(name)
                copy[name] = None
            else:
                copy[name] = self.masked(inner, field, hidden)
        return copy


def _array(element: Schema) -> Schema:
    return {"type": "array", "items": element}
