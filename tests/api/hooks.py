"""Points generated requests at things that exist, so that they get past the 404, and judges their answers."""

import atexit
import os
import random
from collections import Counter
from pathlib import Path
from typing import Any

import schemathesis

from differential import servers
from differential.client import Client

ROOT = Path(__file__).resolve().parent.parent.parent
FILES = ["examples/expense.tabane.json", "examples/order.tabane.json", "engine/bpmn/tests/bpmn/orders.bpmn"]
REQUESTS_BETWEEN_REFILLS = 50

# For each list of the engine: the fields that name one of its items, and the collections whose `id` does.
KINDS = {
    "instances": ("instance processInstanceId executionId", "process-instances executions instances"),
    "tasks": ("task taskId parent parentTaskId from activity", "tasks historic-task-instances"),
    "jobs": ("job", "jobs"),
    "incidents": ("incident", "deadletter-jobs"),
    "waits": ("timer", "timer-jobs event-subscriptions"),
    "messages": ("message", "messages"),
    "definitions": ("definition processDefinitionId", "process-definitions"),
    "deployments": ("deployment deploymentId", "deployments"),
    "drafts": ("draft", "drafts"),
    "users": ("user userId", "users"),
    "groups": ("group groupId", "groups"),
}
BROKEN = b"""{"id": "broken", "open": true, "body": {"id": "all", "kind": "flow", "branches": [
  {"id": "pause", "kind": "wait", "timer": {"after": "P1D"}}, {"id": "work", "kind": "invoke", "topic": "a"},
  {"id": "fails", "kind": "invoke", "topic": "http", "input": {"url": "'no address'"}}]}}"""

chance = random.Random(1)
statuses: Counter[int] = Counter()
known: dict[str, list[str]] = {}
atexit.register(lambda: print("Answers by status:", dict(sorted(statuses.items()))))


def refill() -> None:
    client = Client(os.environ["SOAK_ORIGIN"], servers.CREDENTIALS)

    def ask(operation: str, body: dict[str, Any]) -> Any:
        return client.send("POST", f"/engine/{operation}", body).body

    def newest(kind: str) -> list[dict[str, Any]]:
        return ask(f"{kind}?descending=true&limit=8", {})["items"]

    if len(known.get("definitions", [])) < len(FILES):
        client.upload("broken.tabane.json", BROKEN)
        for name in FILES:
            client.upload(Path(name).name, (ROOT / name).read_bytes())
    known["process"] = known["processDefinitionKey"] = sorted({it["process"] for it in newest("definitions")})
    for process in known["process"]:
        ask("start", {"process": process, "variables": {"amount": 5} if process == "expense" else {}})
    ask("saveUser", {"id": "ann"})
    ask("saveGroup", {"id": "staff"})
    ask("saveDraft", {"name": "a", "content": "{}"})
    ask("send", {"name": "a"})
    for kind, (fields, _) in KINDS.items():
        ids = [it["id"] for it in newest(kind) if it["id"] != servers.USER]
        known.update(dict.fromkeys([kind, *fields.split()], ids))


def aim(values: Any, path: str) -> None:
    if not isinstance(values, dict):
        return
    values.pop("tenantId", None)
    collection = path.partition("/{id}")[0].rpartition("/")[2].removeprefix("historic-")
    own = next((kind for kind, (_, collections) in KINDS.items() if collection in collections.split()), "")
    for name, value in values.items():
        ids = known.get(own if name == "id" else name)
        if value == servers.USER:
            # The run must not lock itself out.
            values[name] = "ann"
        elif ids and isinstance(value, str) and chance.random() < 0.8:
            values[name] = chance.choice(ids)


@schemathesis.hook
def before_call(context: Any, case: schemathesis.Case, kwargs: Any) -> None:
    if statuses.total() % REQUESTS_BETWEEN_REFILLS == 0:
        refill()
    for values in (case.path_parameters, case.query, case.body):
        aim(values, case.path)


@schemathesis.check
def no_crash(context: Any, response: schemathesis.Response, case: schemathesis.Case) -> None:
    """As in Flowable, a command that an expression of the process fails is answered with 500."""
    statuses[response.status_code] += 1
    is_process_failure = '"code":"step-failed"' in response.text and "panicked" not in response.text
    if response.status_code >= 500 and not is_process_failure:
        raise AssertionError(f"the server answered {response.status_code}")
