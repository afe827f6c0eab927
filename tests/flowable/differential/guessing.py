"""Guesses start variables from a model's expressions, so that it gets past them."""

import re
from collections.abc import Iterator
from typing import Any

from .client import Row
from .models import Bundle

DATE = "2036-11-14T11:12:22Z"
PEOPLE = ["kermit", "gonzo", "fozzie"]
GIVEN_NAMES = {
    *("true", "false", "null", "empty", "not", "and", "or", "eq", "ne", "lt", "gt", "le", "ge", "div", "mod"),
    *("execution", "task", "variableContainer", "authenticatedUserId"),
    *("loopCounter", "nrOfInstances", "nrOfActiveInstances", "nrOfCompletedInstances"),
}
DEFINING_ATTRIBUTES = (
    *("elementVariable", "elementIndexVariable", "initiator", "resultVariable", "resultVariableName"),
    *("taskIdVariableName", "taskCompleterVariableName", "idVariableName", "target"),
)
CONDITIONS = ("conditionExpression", "condition", "completionCondition", "loopCondition", "skipExpression")
# The values that suit a variable which is a whole expression, by the element or attribute that holds it.
VALUES_BY_PLACE: dict[str, list[Any]] = {
    **dict.fromkeys(CONDITIONS, [True, False]),
    **dict.fromkeys(("collection", "loopDataInputRef"), [PEOPLE]),
    **dict.fromkeys(("timeDate", "dueDate", "endDate"), [DATE]),
    "loopCardinality": [3],
    "priority": [7],
    "timeDuration": ["PT1H"],
    "timeCycle": ["R2/PT1H"],
}

EXPRESSION = re.compile(r"[$#]\{([^}]*)\}")
LITERAL = r"""'[^']*'|"[^"]*"|-?\d+(?:\.\d+)?|true|false"""
PATH = r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*"
READ_BY_NAME = re.compile(r"""(?:execution\.getVariable|(?P<function>\w+:\w+))\(\s*['"](?P<name>\w+)['"]""")
USE = re.compile(
    rf"""{LITERAL}|\w+:\w+(?=\()|[.]\w+|(?P<path>{PATH})(?P<call>\()?"""
    rf"(?:\s*(?P<operator>[=!<>]=|[<>,])\s*(?P<literal>{LITERAL}))?"
)


def parse_literal(text: str) -> Any:
    if text[0] in "'\"":
        return text[1:-1]
    if text in {"true", "false"}:
        return text == "true"
    return float(text) if "." in text else int(text)


def expressions(bundle: Bundle) -> Iterator[tuple[str, str]]:
    """Each expression, after the name of the element or attribute that holds it."""
    for element in bundle.elements():
        for place, text in [(element.tag, element.text or ""), *element.attrib.items()]:
            if place in {"collection", "loopDataInputRef", "source"} and re.fullmatch(PATH, text.strip()):
                yield place, text.strip()
            for expression in EXPRESSION.findall(text):
                yield place, READ_BY_NAME.sub(lambda read: f"{read['function'] or ''}({read['name']}", expression)


def suitable_values(place: str, expression: str, use: re.Match[str]) -> list[Any]:
    """Values for one use of a variable, the first of which makes its test true."""
    path, operator = use["path"], use["operator"]
    if use["call"]:
        return [f"text of {path.partition('.')[0]}"]
    if operator:
        value = parse_literal(use["literal"])
        if "containsAny" in expression or ":contains(" in expression:
            return [[value], []]
        if isinstance(value, bool):
            return [value, not value] if operator != "!=" else [not value, value]
        if isinstance(value, str):
            return [value, "other"] if operator != "!=" else ["other", value]
        is_less = operator == "<" or re.search(r":(lowerThan|lessThan|lt)\(", expression)
        is_more = operator in {">", "!="} or re.search(r":(greaterThan|gt)\(", expression)
        if is_less or is_more:
            return [value - 1 if is_less else value + 1, value]
        return [value, value + 1 if operator == "<=" else value - 1]
    if re.search(r"[-+*/<>]", re.sub(LITERAL, "", expression)):
        return [1, 0]
    return VALUES_BY_PLACE.get(place, [])


def guess(bundle: Bundle) -> tuple[list[Row], list[Row]]:
    """Two sets of variables: one that makes the first test of each true, and one that takes another way."""
    defined = {element.get(key) for element in bundle.elements() for key in DEFINING_ATTRIBUTES}
    defined |= {element.get("name") for element in bundle.elements("dataObject", "inputDataItem")}
    uses: dict[str, list[list[Any]]] = {}
    counters = set()
    for place, expression in expressions(bundle):
        counters.update(re.findall(r"""setVariable\(['"](\w+)['"],\s*\1\s*\+""", expression))
        for use in USE.finditer(expression):
            path = use["path"].rpartition(".")[0] if use["call"] else use["path"]
            if path and path.partition(".")[0] not in GIVEN_NAMES | defined:
                uses.setdefault(path, []).append(suitable_values(place, expression, use))
    if any("skipExpression" in element.attrib for element in bundle.elements()):
        uses["_FLOWABLE_SKIP_EXPRESSION_ENABLED"] = [[True]]
    for listener in bundle.elements("variableListenerEventDefinition"):
        uses.setdefault(listener.get("variableName", ""), []).append(["test", "test2"])

    first: Row = {}
    second: Row = {}
    for path, suggestions in uses.items():
        known = [values for values in suggestions if values] or [[f"{path}Value"]]
        # What makes another test true is a better second choice than what makes the first one false.
        choices = [values[0] for values in known] + known[0][1:]
        # A counter that started at the value that ends its loop would never reach it again.
        choices = [0] if path in counters else choices
        assign(first, path, choices[0])
        assign(second, path, next((choice for choice in choices if choice != choices[0]), choices[0]))
    return as_variables(first), as_variables(second)


def assign(values: Row, path: str, value: Any) -> None:
    name, _, rest = path.partition(".")
    if not rest:
        values.setdefault(name, value)
    elif isinstance(values.setdefault(name, {}), dict):
        assign(values[name], rest, value)


def as_variables(values: Row) -> list[Row]:
    types = {bool: "boolean", int: "integer", float: "double", str: "string", list: "json", dict: "json"}
    return [
        {"name": name, "type": "date" if value == DATE else types[type(value)], "value": value}
        for name, value in sorted(values.items())
    ]
