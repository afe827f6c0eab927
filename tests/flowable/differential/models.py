"""What the harness needs to know of a BPMN file, and of the files that it calls."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

OUTSIDE_TASK_TYPES = {"http", "mail", "shell", "camel", "mule"}
# Stands in for a called process that the folder lacks, so that the call runs.
STAND_IN = """<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
    xmlns:flowable="http://flowable.org/bpmn" targetNamespace="urn:tabane:test">
  <process id="{key}" isExecutable="true">
    <startEvent id="standInStart"/>
    <sequenceFlow id="standInFlow1" sourceRef="standInStart" targetRef="standInTask"/>
    <userTask id="standInTask" name="Stand-in"/>
    <sequenceFlow id="standInFlow2" sourceRef="standInTask" targetRef="standInEnd"/>
    <endEvent id="standInEnd"/>
  </process>
</definitions>"""


def local(name: str) -> str:
    return name.rpartition("}")[2]


class Model:
    """One file, whose elements and attributes have lost their namespaces."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content = name, content
        self.root = ElementTree.fromstring(content)
        for element in self.root.iter():
            element.tag = local(element.tag)
            element.attrib = {local(key): value for key, value in element.attrib.items()}

    @cached_property
    def processes(self) -> list[Element]:
        return [process for process in self.root.findall("process") if process.get("isExecutable") != "false"]

    @cached_property
    def keys(self) -> list[str]:
        return [process.get("id", "") for process in self.processes]

    @cached_property
    def called_keys(self) -> list[str]:
        keys = (call.get("calledElement", "") for call in self.root.iter("callActivity"))
        return [key for key in keys if key and "{" not in key]

    def event_name(self, definition: Element) -> str:
        """The name of the message or signal that an event definition refers to."""
        reference = definition.get("messageRef") or definition.get("signalRef") or ""
        names = {element.get("id"): element.get("name") for element in self.root}
        return names.get(reference.rpartition(":")[2]) or reference

    def outside_call(self) -> str | None:
        """Names what could reach beyond the engine if the model ran."""
        for element in self.root.iter():
            if element.tag.endswith("Task") and element.get("type", "").lower() in OUTSIDE_TASK_TYPES:
                return f"{element.get('type')} task"
            language = element.get("scriptFormat") if element.tag == "scriptTask" else element.get("language")
            if element.tag in {"scriptTask", "script"} and language and language.lower() != "juel":
                return f"{language} script"
        return self.outside_import()

    def outside_import(self) -> str | None:
        """Names what the engine could fetch while it deploys the model."""
        return next(("import" for element in self.root.iter("import") if ":" in element.get("location", "")), None)


@dataclass
class Bundle:
    """A model, followed by those that it calls."""

    models: list[Model]

    @property
    def main(self) -> Model:
        return self.models[0]

    def elements(self, *tags: str) -> Iterator[Element]:
        return (element for model in self.models for element in model.root.iter() if not tags or element.tag in tags)

    def has(self, *tags: str) -> bool:
        return any(True for _ in self.elements(*tags))

    @cached_property
    def shared_names(self) -> set[str]:
        """The names by which two bundles in one engine could affect each other."""
        names = {key for model in self.models for key in model.keys}
        names |= {element.get("name", "") for element in self.elements("message", "signal")}
        for element in self.elements():
            names |= {element.get(key, "") for key in ("messageRef", "signalRef", "signalName", "topic")}
        return names - {""}

    def upload(self) -> tuple[str, bytes]:
        if len(self.models) == 1:
            return self.main.name, self.main.content
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for model in self.models:
                archive.writestr(zipfile.ZipInfo(model.name), model.content)
        return "models.zip", buffer.getvalue()


def read_folder(folder: Path) -> tuple[list[Model], dict[str, str]]:
    """The folder's models, and the reason for each file that is none."""
    models, unreadable = [], {}
    for path in sorted(folder.iterdir()):
        if path.name.endswith((".bpmn", ".bpmn20.xml")):
            try:
                models.append(Model(path.name, path.read_bytes()))
            except (ElementTree.ParseError, ValueError) as error:
                unreadable[path.name] = f"unreadable: {error}"
    return models, unreadable


def kinship(caller: Model, sibling: Model) -> tuple[bool, int]:
    """Many files define the same process. One of the caller's own test class is best, and then the simplest."""
    return sibling.name.partition(".")[0] == caller.name.partition(".")[0], -len(list(sibling.root.iter()))


def bundle(main: Model, siblings: list[Model]) -> Bundle:
    """Adds the processes that a model calls, and those that they call."""
    models = [main]
    for caller in models:
        for key in caller.called_keys:
            known = {key for model in models for key in model.keys}
            if key in known:
                continue
            fitting = [model for model in siblings if key in model.keys and known.isdisjoint(model.keys)]
            stand_in = Model(f"{key}.stand-in.bpmn20.xml", STAND_IN.format(key=key).encode())
            models.append(max(fitting, key=partial(kinship, caller), default=stand_in))
    return Bundle(models)
