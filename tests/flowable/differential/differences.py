"""Says how two transcripts differ."""

import json
from collections import Counter
from itertools import zip_longest
from typing import Any, NamedTuple

from .client import Row
from .driver import without_note

# The fields that tell which thing a row is about.
IDENTITY = ("activityType", "eventType", "activityId", "taskDefinitionKey", "elementId", "key")


class Difference(NamedTuple):
    kind: str
    """The same for differences that probably have the same cause."""
    detail: str


def brief(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={brief(part)}" for key, part in value.items() if part not in (None, [], False))
    return json.dumps(value, ensure_ascii=False)


def identity(section: str, row: Row) -> list[Any]:
    fields = {"variables": ["name"], "given": ["name"], "instances": ["instance"], "running": ["instance"]}
    return [row[field] for field in fields.get(section, IDENTITY) if field in row]


def changed_fields(expected: Row, found: Row) -> list[str]:
    return [field for field in expected | found if not same(expected.get(field, ...), found.get(field, ...))]


def same(expected: Any, found: Any) -> bool:
    """Unlike `==`, tells `true` from 1."""
    return expected == found and isinstance(expected, bool) == isinstance(found, bool)


def in_rows(section: str, expected: list[Row], found: list[Row]) -> list[Difference]:
    counts = [Counter(json.dumps(row, sort_keys=True) for row in rows) for rows in (expected, found)]
    missing, extra = ([json.loads(row) for row in (a - b).elements()] for a, b in (counts, counts[::-1]))
    differences = []

    def subject(row: Row) -> str:
        return " ".join([section, *(row[field] for field in IDENTITY[:2] if row.get(field))])

    for row in missing:
        namesakes = [other for other in extra if identity(section, other) == identity(section, row)]
        if not namesakes:
            differences.append(Difference(f"{subject(row)}: missing", brief(row)))
            continue
        nearest = min(namesakes, key=lambda other: len(changed_fields(row, other)))
        extra.remove(nearest)
        for field in changed_fields(row, nearest):
            values = f"Flowable {brief(row.get(field))}, here {brief(nearest.get(field))}"
            differences.append(Difference(f"{subject(row)}: {field}", f"{identity(section, row)[-1:]} {values}"))
    return differences + [Difference(f"{subject(row)}: extra", brief(row)) for row in extra]


def in_entries(expected: Row, found: Row) -> list[Difference]:
    verb = expected.get("step", "end").partition(" ")[0]
    if "refused" in found and "refused" not in expected:
        return [Difference("a request of the harness is refused", found["refused"])]
    if expected.get("step") != found.get("step"):
        return [Difference("another step", f"here {found.get('step')} {found.get('note', '')}")]
    if expected.get("status") != found.get("status"):
        notes = " / ".join(entry["note"] for entry in (expected, found) if "note" in entry)
        return [Difference(f"{verb}: status {found.get('status')} for {expected.get('status')}", notes)]
    differences = []
    for field in changed_fields(without_note(expected), without_note(found)):
        theirs, ours = expected.get(field), found.get(field)
        if isinstance(theirs or ours, list):
            differences += in_rows(field, theirs or [], ours or [])
        else:
            differences.append(Difference(f"{verb}: {field}", f"Flowable {brief(theirs)}, here {brief(ours)}"))
    return differences


def first_differences(expected: list[Row], found: list[Row]) -> tuple[str, list[Difference]]:
    """The first step at which the transcripts differ, and every difference there."""
    for number, (theirs, ours) in enumerate(zip_longest(expected, found, fillvalue={})):
        if differences := in_entries(theirs, ours):
            return f"{number} {theirs.get('step', 'after the end')}", differences
    return "", []
