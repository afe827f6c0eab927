"""Takes one bundle through an engine, step by step, and writes down what the engine answers."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from .client import WORKER_API, Answer, Client, RefusedError, Row
from .guessing import guess
from .models import Bundle
from .observer import Observer, canonical, seconds

MAX_STEPS = 40
# How often one element is taken. Work repeats in multi-instance loops, and events would repeat for ever.
MAX_REPEATS = {"work": 12, "event": 2}
MAX_BACKGROUND_JOBS = 500
WORKER = "harness"
EVENTS = ("boundaryEvent", "intermediateCatchEvent", "messageEventDefinition", "signalEventDefinition")
VARIABLE_EVENTS = ("conditionalEventDefinition", "variableListenerEventDefinition")


@dataclass(frozen=True)
class Strategy:
    name: str
    turns: tuple[str, ...]
    """Whether work or an event is preferred, step by step, over and over."""
    is_contrary: bool = False
    """Takes the other variables, the last element where there is a choice, and errors from workers."""


DEPLOY_ONLY = Strategy("deploy", ())
TASKS_FIRST = Strategy("tasks", ("work",))
EVENTS_FIRST = Strategy("events", ("event",))
CONTRARY = Strategy("contrary", ("work", "event"), is_contrary=True)


def strategies(bundle: Bundle) -> list[Strategy]:
    """Those that can lead the bundle along different paths."""
    has_events = bundle.has(*EVENTS, *VARIABLE_EVENTS, "timerEventDefinition")
    first, second = guess(bundle)
    has_choices = first != second or bundle.has(
        "parallelGateway", "inclusiveGateway", "multiInstanceLoopCharacteristics"
    )
    return [TASKS_FIRST] + [EVENTS_FIRST] * has_events + [CONTRARY] * (has_events or has_choices)


@dataclass
class Action:
    group: str
    title: str
    perform: Callable[[], Row]


def outcome(answer: Answer, *fields: str) -> Row:
    """The wording of a refusal is a `note`, which is for people and is not compared."""
    if not answer.succeeded:
        return {"status": answer.status, "note": answer.complaint[:300]}
    return {"status": answer.status} | {field: answer.body.get(field, "(absent)") for field in fields}


def without_note(entry: Row) -> Row:
    return {key: value for key, value in entry.items() if key != "note"}


class Run:
    """With a `reference` transcript, a run stops at its first difference from that.

    Tabane does in the background what Flowable does in the request or in jobs, so a difference must last for
    `patience` seconds to count.
    """

    def __init__(
        self, client: Client, bundle: Bundle, strategy: Strategy, reference: list[Row] | None, patience: float
    ) -> None:
        self.client, self.bundle, self.strategy = client, bundle, strategy
        self.reference, self.patience = reference, patience
        first, second = guess(bundle)
        self.variables, self.other_variables = (second, first) if strategy.is_contrary else (first, second)
        self.transcript: list[Row] = []
        self.taken: Counter[str] = Counter()
        self.waiting: dict[str, list[Row]] = {}

    def play(self) -> list[Row]:
        deployment = self.client.upload(*self.bundle.upload())
        if not deployment.succeeded:
            return [{"step": "deploy"} | outcome(deployment)]
        try:
            self.observer = Observer(self.client, self.bundle, deployment.body["id"])
            self.drive({"step": "deploy"} | outcome(deployment))
        except RefusedError as error:
            self.transcript.append({"step": "look", "refused": str(error)})
        finally:
            removal = self.client.send("DELETE", f"/repository/deployments/{deployment.body['id']}?cascade=true")
        if not removal.succeeded:
            self.transcript.append({"step": "delete the deployment"} | outcome(removal))
        return self.transcript

    def drive(self, deployed: Row) -> None:
        if self.strategy is DEPLOY_ONLY:
            self.transcript.append(deployed)
            return
        fields = ("key", "name", "description", "category", "startFormDefined")
        definitions = canonical([{field: row[field] for field in fields} for row in self.observer.definitions])
        if not self.write(deployed | {"definitions": definitions}, self.state):
            return
        for action in self.actions():
            # History has whole milliseconds, and each belongs to one step.
            time.sleep(0.002)
            self.observer.step_times.append(time.time() - 0.001)
            self.taken[action.title] += 1
            entry = {"step": action.title} | action.perform()
            if "note" in entry:
                self.taken[action.title] = MAX_STEPS
            if not self.write(entry, self.state):
                return
        self.write({"step": "history"}, self.observer.history)

    def write(self, entry: Row, observe: Callable[[], Row]) -> bool:
        """Adds an entry with what is then observed, and says whether to go on."""
        self.transcript.append(entry | observe())
        if self.reference is None:
            return True
        if len(self.transcript) > len(self.reference):
            return False
        expected = without_note(self.reference[len(self.transcript) - 1])
        can_agree = without_note(entry).items() <= expected.items()
        deadline, pause = time.monotonic() + self.patience, 0.02
        while without_note(self.transcript[-1]) != expected:
            if not can_agree or time.monotonic() >= deadline:
                return False
            time.sleep(pause)
            pause *= 2
            self.transcript[-1] = entry | observe()
        return True

    def state(self) -> Row:
        """Does what Flowable's async executor would do, but in a fixed order, and then looks."""
        for _ in range(MAX_BACKGROUND_JOBS):
            if self.run_async_job():
                continue
            self.waiting = self.observer.look()
            timers = self.waiting["timers"]
            # A failed job waits for its next attempt as a timer.
            due = [row for row in timers if row["exceptionMessage"] or seconds(row["dueDate"]) <= time.time()]
            if not due:
                return self.observer.state(self.waiting)
            self.fire(due[0])
        raise RefusedError(f"there were more than {MAX_BACKGROUND_JOBS} background jobs in a row")

    def run_async_job(self) -> bool:
        # Only Tabane lists jobs for workers here too, and gives them a topic.
        job = next((job for job in self.observer.own("/management/jobs") if not job.get("topic")), None)
        if job:
            self.client.send("POST", f"/management/jobs/{job['id']}", {"action": "execute"})
        return job is not None

    def actions(self) -> Iterator[Action]:
        yield from self.starts()
        turns = self.strategy.turns
        for step in range(MAX_STEPS):
            possible = [action for action in self.possible() if self.taken[action.title] < MAX_REPEATS[action.group]]
            if not possible:
                return
            # The sort is stable, so among the instances of one element the oldest goes first.
            possible.sort(key=lambda action: action.title, reverse=self.strategy.is_contrary)
            preferred = turns[step % len(turns)]
            yield min(possible, key=lambda action: (action.group != preferred, self.taken[action.title]))

    def starts(self) -> Iterator[Action]:
        """Starts each process of the main file that no other calls. Timers and signals start theirs as events."""
        main = self.bundle.main
        called = {key for model in self.bundle.models for key in model.called_keys}
        for process in [process for process in main.processes if process.get("id") not in called] or main.processes[:1]:
            events = process.findall("startEvent")
            message = process.find("startEvent/messageEventDefinition")
            has_plain_start = any(not any(part.tag.endswith("EventDefinition") for part in event) for event in events)
            if message is not None and not (has_plain_start and self.strategy is TASKS_FIRST):
                target = {"message": main.event_name(message)}
            elif has_plain_start or self.strategy is not EVENTS_FIRST:
                target = {"processDefinitionKey": process.get("id", "")}
            else:
                continue
            yield Action("work", f"start {next(iter(target.values()))}", partial(self.start, target))

    def possible(self) -> Iterator[Action]:
        for task in self.waiting["tasks"]:
            yield Action("work", f"complete {task['taskDefinitionKey']}", partial(self.complete, task))
        for job in self.waiting["externalJobs"]:
            yield Action("work", f"work {job['elementId']}", partial(self.work, job))
        for execution in self.waiting["receivers"]:
            trigger = partial(self.act_on, execution["id"], {"action": "trigger"})
            yield Action("work", f"trigger {execution['activityId']}", trigger)
        for timer in self.waiting["timers"]:
            yield Action("event", f"fire {timer['elementId']}", partial(self.fire, timer))
        for row in self.waiting["subscriptions"]:
            if row["eventType"] == "signal" or (row["eventType"] == "message" and row["processInstanceId"]):
                title = f"{row['eventType']} {row['eventName']} to {row['activityId']}"
                yield Action("event", title, partial(self.deliver, row))
        running = [instance for instance in self.observer.instances if not instance["endTime"]]
        if running and self.bundle.has(*VARIABLE_EVENTS):
            yield Action("event", "set variables", partial(self.set_variables, running[0]))

    def start(self, target: Row) -> Row:
        request = target | {"businessKey": "order-1", "variables": self.variables}
        answer = self.client.send("POST", "/runtime/process-instances", request)
        return outcome(answer, "businessKey", "ended", "completed", "suspended", "processDefinitionName", "startUserId")

    def complete(self, task: Row) -> Row:
        variables = [{"name": "lastTask", "type": "string", "value": task["taskDefinitionKey"]}]
        request = {"action": "complete", "variables": variables}
        return outcome(self.client.send("POST", f"/runtime/tasks/{task['id']}", request))

    def work(self, job: Row) -> Row:
        """Takes the topic's next job, whichever that is."""
        element = next((each for each in self.bundle.elements() if each.get("id") == job["elementId"]), None)
        topic = element.get("topic") if element is not None else None
        request = {"topic": topic, "workerId": WORKER, "lockDuration": "PT10M"}
        acquired = self.client.send("POST", "/acquire/jobs", request, api=WORKER_API)
        if not acquired.succeeded or not acquired.body:
            return outcome(acquired) | {"acquired": None, "note": acquired.complaint}
        (job,) = acquired.body
        given = [{"name": row["name"], "type": row["type"], "value": row["value"]} for row in job["variables"]]
        sources = [out.get("source") for out in self.bundle.elements("externalWorkerOutParameter")]
        results = [{"name": name, "type": "string", "value": "worked"} for name in ["lastJob", *sources] if name]
        ending, request = "complete", {"workerId": WORKER, "variables": results}
        error = next(self.bundle.elements("error"), None)
        if self.strategy.is_contrary and self.bundle.has("errorEventDefinition"):
            ending, request = "bpmnError", request | {"errorCode": "error" if error is None else error.get("errorCode")}
        answer = self.client.send("POST", f"/acquire/jobs/{job['id']}/{ending}", request, api=WORKER_API)
        return outcome(answer) | {"acquired": job["elementId"], "given": canonical(given)}

    def fire(self, timer: Row) -> Row:
        self.observer.note_fired(timer)
        return outcome(self.client.send("POST", f"/management/timer-jobs/{timer['id']}", {"action": "move"}))

    def deliver(self, subscription: Row) -> Row:
        kind, name = subscription["eventType"], subscription["eventName"]
        if not subscription["processInstanceId"] or (kind == "signal" and self.strategy.is_contrary):
            request = {"signalName": name, "variables": self.variables}
            return outcome(self.client.send("POST", "/runtime/signals", request))
        return self.act_on(subscription["executionId"], {"action": f"{kind}EventReceived", f"{kind}Name": name})

    def act_on(self, execution: str, request: Row) -> Row:
        answer = self.client.send("PUT", f"/runtime/executions/{execution}", request)
        # 200 or 204 says whether the execution's id is still in use, which is up to the engine.
        return {"status": "200 or 204"} if answer.status in {200, 204} else outcome(answer)

    def set_variables(self, instance: Row) -> Row:
        self.variables, self.other_variables = self.other_variables, self.variables
        path = f"/runtime/process-instances/{instance['id']}"
        changed = self.client.send("PUT", f"{path}/variables", self.variables)
        if changed.succeeded and self.bundle.has("conditionalEventDefinition"):
            return outcome(self.client.send("POST", f"{path}/evaluate-conditions"))
        return outcome(changed)
