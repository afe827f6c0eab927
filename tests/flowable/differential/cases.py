"""The runs that a folder of models leads to, their recordings, and playing many of them on one server."""

import hashlib
import json
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from .client import Client, Row
from .driver import DEPLOY_ONLY, Run, Strategy, strategies
from .guessing import guess
from .models import Bundle, bundle, read_folder
from .servers import CREDENTIALS

# Raise this when the steps or the transcripts change, so that recordings are made again.
FORMAT = 1


@dataclass
class Case:
    bundle: Bundle
    strategy: Strategy
    recording: Path

    @property
    def model(self) -> str:
        return self.bundle.main.name

    def path(self, folder: Path) -> Path:
        return folder / f"{self.model}.{self.strategy.name}.jsonl"

    def heading(self) -> Row:
        digest = hashlib.sha256(b"".join(model.content for model in self.bundle.models)).hexdigest()
        files, variables = [model.name for model in self.bundle.models], guess(self.bundle)[self.strategy.is_contrary]
        return {"format": FORMAT, "files": files, "sha256": digest, "variables": variables}

    def save(self, folder: Path, transcript: list[Row]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path(folder).write_text("".join(json.dumps(entry) + "\n" for entry in [self.heading(), *transcript]))

    def recorded(self) -> list[Row] | None:
        if not self.path(self.recording).exists():
            return None
        heading, *transcript = map(json.loads, self.path(self.recording).read_text().splitlines())
        return transcript if heading == self.heading() else None


def find_cases(corpus: Path, recording: Path, only: list[str]) -> tuple[list[Case], dict[str, str]]:
    """The cases of the models whose names contain one of `only`, and why some of those models have none."""

    def is_wanted(name: str) -> bool:
        return not only or any(part in name for part in only)

    (portable, unreadable), (java, unreadable_java) = read_folder(corpus / "portable"), read_folder(corpus / "java")
    cases, skipped = [], {name: why for name, why in (unreadable | unreadable_java).items() if is_wanted(name)}
    for model in filter(lambda model: is_wanted(model.name), portable + java):
        runs = model in portable
        files = bundle(model, portable) if runs else Bundle([model])
        calls = [each.outside_call() if runs else each.outside_import() for each in files.models]
        if any(calls):
            skipped[model.name] = next(filter(None, calls))
        else:
            cases += [Case(files, strategy, recording) for strategy in (strategies(files) if runs else [DEPLOY_ONLY])]
    return cases, skipped


def play_all(
    cases: list[Case], origin: str, jobs: int, patience: float | None, finished: Callable[[Case, list[Row]], None]
) -> None:
    """Plays several at a time, but never two that share a name. With `patience`, they follow their recordings."""
    queue, names_in_use, changed = list(cases), set[str](), threading.Condition()

    def take() -> Case | None:
        with changed:
            while queue:
                for index, case in enumerate(queue):
                    if names_in_use.isdisjoint(case.bundle.shared_names):
                        names_in_use.update(case.bundle.shared_names)
                        if len(queue) % 100 == 0:
                            print(f"{len(queue)} runs to go", file=sys.stderr)
                        return queue.pop(index)
                changed.wait()
        return None

    def work() -> None:
        while case := take():
            client = Client(origin, CREDENTIALS)
            try:
                reference = None if patience is None else case.recorded()
                finished(case, Run(client, case.bundle, case.strategy, reference, patience or 0).play())
            except (OSError, HTTPException) as error:
                finished(case, [{"step": "look", "refused": f"no answer: {error!r}"}])
            finally:
                client.connection.close()
                with changed:
                    names_in_use.difference_update(case.bundle.shared_names)
                    changed.notify_all()

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for worker in [pool.submit(work) for _ in range(jobs)]:
                worker.result()
        finally:
            # After an interrupt, only the runs that are under way go on.
            queue.clear()
