"""Reads what one deployment's instances are doing and have done, without the ids and times of one engine's run."""

import json
import re
import uuid
from bisect import bisect_right
from collections import Counter
from datetime import datetime
from typing import Any

from .client import PROCESS_API, WORKER_API, Client, Row
from .guessing import DATE
from .models import Bundle

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A due date is computed a moment before or after its row's time of creation.
DUE_PRECISION_SECONDS = 5

WAITING = {
    "tasks": ("/runtime/tasks", PROCESS_API),
    "externalJobs": ("/jobs", WORKER_API),
    "timers": ("/management/timer-jobs", PROCESS_API),
    "deadLetters": ("/management/deadletter-jobs", PROCESS_API),
    "subscriptions": ("/runtime/event-subscriptions", PROCESS_API),
}
TASK = "taskDefinitionKey name description assignee owner priority category formKey"
FIELDS = {
    "tasks": TASK + " delegationState suspended",
    "externalJobs": "elementId elementName retries",
    "timers": "elementId",
    "deadLetters": "elementId elementName",
    "subscriptions": "eventType eventName activityId",
    "receivers": "activityId",
    "instances": "name businessKey startUserId startActivityId endActivityId deleteReason",
    "activities": "activityType activityId activityName assignee",
    "historicTasks": TASK + " deleteReason",
    "variables": "name type value scope",
    "links": "type user group",
}


def seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def oldest_first(rows: list[Row]) -> list[Row]:
    """Tabane's order by id is that of creation. Flowable's ids hold their time."""
    return sorted(rows, key=lambda row: uuid.UUID(row["id"]).time if UUID.fullmatch(row["id"]) else 0)


def timer_place(timer: Row) -> tuple[str, str]:
    return timer["processInstanceId"], timer["elementId"]


def canonical(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=json.dumps)


class Observer:
    def __init__(self, client: Client, bundle: Bundle, deployment: str) -> None:
        self.client, self.bundle, self.deployment = client, bundle, deployment
        self.definitions = client.rows("/repository/process-definitions", deploymentId=deployment)
        self.keys = {definition["id"]: definition["key"] for definition in self.definitions}
        self.instances: list[Row] = []
        self.labels: dict[str, str] = {}
        self.step_times: list[float] = []
        self.first_timers: dict[tuple[str, str], str | None] = {}
        self.links: dict[str, list[Row]] = {}
        self.source = b"".join(model.content for model in bundle.models).decode(errors="replace") + DATE
        self.receiver_ids = {element.get("id") for element in bundle.elements("receiveTask")}
        self.receiver_ids |= {
            element.get("id") for element in bundle.elements() if element.get("triggerable") == "true"
        }
        crons = [
            each for each in bundle.elements() if " " in each.findtext("timerEventDefinition/timeCycle", "").strip()
        ]
        # A timer that starts a process has no element's id.
        self.cron_ids = {each.get("id") for each in crons} | {None for each in crons if each.tag == "startEvent"}

    def own(self, path: str, api: str = PROCESS_API) -> list[Row]:
        """The rows of a list that belong to this deployment."""
        return oldest_first([row for row in self.client.rows(path, api=api) if row["processDefinitionId"] in self.keys])

    def look(self) -> dict[str, list[Row]]:
        """Everything that waits for the outside, as the engine gives it."""
        waiting = {kind: self.own(path, api) for kind, (path, api) in WAITING.items()}
        waiting["receivers"] = self.receivers() if self.receiver_ids else []
        self.instances = oldest_first(
            self.client.rows("/history/historic-process-instances", deploymentId=self.deployment)
        )
        counts: Counter[str] = Counter()
        for instance in self.instances:
            key = self.keys[instance["processDefinitionId"]]
            counts[key] += 1
            self.labels[instance["id"]] = f"{key}#{counts[key]}"
        return waiting

    def receivers(self) -> list[Row]:
        executions = [
            execution
            for instance in self.own("/runtime/process-instances")
            for execution in self.client.rows("/runtime/executions", processInstanceId=instance["id"])
            if execution["activityId"] in self.receiver_ids
        ]
        # The root of a multi-instance task has the same activity as its children, and does not wait itself.
        roots = {execution["parentId"] for execution in executions}
        return oldest_first([execution for execution in executions if execution["id"] not in roots])

    def state(self, waiting: dict[str, list[Row]]) -> Row:
        state = {kind: [self.show_waiting(kind, row) for row in rows] for kind, rows in waiting.items()}
        state["running"] = [{"instance": self.labels[row["id"]]} for row in self.instances if not row["endTime"]]
        return {kind: canonical(rows) for kind, rows in state.items() if rows}

    def show(self, kind: str, row: Row) -> Row:
        instance = row.get("processInstanceId")
        return {field: row.get(field, "(absent)") for field in FIELDS[kind].split()} | (
            {"instance": self.labels.get(instance, "(unknown)")} if instance else {}
        )

    def show_waiting(self, kind: str, row: Row) -> Row:
        shown = self.show(kind, row)
        if kind == "tasks":
            if row["id"] not in self.links:
                links = self.client.get(f"/runtime/tasks/{row['id']}/identitylinks")
                self.links[row["id"]] = canonical([self.show("links", link) for link in links])
            shown |= {"due": self.due(row["dueDate"], row["createTime"]), "links": self.links[row["id"]]}
        # A cycle's later dates count from the moment at which the harness fired it early, and Flowable gives its later
        # timers the element's id for a name.
        if kind == "timers" and self.first_timers.setdefault(timer_place(row), row["id"]) == row["id"]:
            due = None if row["elementId"] in self.cron_ids else self.due(row["dueDate"], row["createTime"])
            shown |= {"elementName": row["elementName"], "due": due}
        return shown

    def note_fired(self, timer: Row) -> None:
        """A cycle's next timer may have the same id."""
        if self.first_timers.get(timer_place(timer)) == timer["id"]:
            self.first_timers[timer_place(timer)] = None

    def due(self, due: str | None, created: str) -> str | None:
        """A date that the model or the variables spell out, or else the time from creation."""
        if due is None:
            return None
        if due[:10] in self.source:
            return datetime.fromisoformat(due).isoformat()
        return f"+{round((seconds(due) - seconds(created)) / DUE_PRECISION_SECONDS) * DUE_PRECISION_SECONDS}s"

    def steps(self, row: Row) -> Row:
        """The steps during which a row of history began and ended."""
        times = {"started": row["startTime"], "ended": row["endTime"]}
        return {name: time and bisect_right(self.step_times, seconds(time)) for name, time in times.items()}

    def history(self) -> Row:
        self.look()
        history: dict[str, list[Row]] = {"instances": [], "activities": [], "historicTasks": [], "variables": []}

        def rows(name: str) -> list[Row]:
            path = f"/history/historic-{name}-instances"
            return [row for each in self.instances for row in self.client.rows(path, processInstanceId=each["id"])]

        for row in self.instances:
            shown = {"instance": self.labels[row["id"]]} | self.show("instances", row) | self.steps(row)
            shown["deleteReason"] = row["deleteReason"] and self.without_ids(row["deleteReason"])
            history["instances"].append(shown | {"caller": self.labels.get(row["superProcessInstanceId"])})
        tasks = rows("task")
        task_labels = {task["id"]: f"task {task['taskDefinitionKey']}" for task in tasks}
        for row in tasks:
            shown = self.show("historicTasks", row) | self.steps(row)
            shown["deleteReason"] = row["deleteReason"] and self.without_ids(row["deleteReason"])
            history["historicTasks"].append(shown | {"due": self.due(row["dueDate"], row["startTime"])})
        for row in rows("activity"):
            links = {"task": task_labels.get(row["taskId"]), "called": self.labels.get(row["calledProcessInstanceId"])}
            history["activities"].append(self.show("activities", row) | self.steps(row) | links)
        for row in rows("variable"):
            shown = self.show("variables", row | row["variable"]) | {"task": task_labels.get(row["taskId"])}
            history["variables"].append(shown | {"value": self.value(row["variable"], task_labels)})
        return {kind: canonical(rows) for kind, rows in history.items()}

    def value(self, variable: Row, task_labels: dict[str, str]) -> Any:
        value = variable.get("value")
        if not isinstance(value, str):
            return value
        if variable["type"] in {"date", "instant"}:
            return datetime.fromisoformat(value).isoformat()
        holds_id = any(
            variable["name"] in {element.get("taskIdVariableName"), element.get("idVariableName")}
            for element in self.bundle.elements("userTask", "callActivity")
        )
        return (self.labels | task_labels).get(value, value) if holds_id else value

    def without_ids(self, reason: str) -> str:
        return UUID.sub("(id)", reason)
