"""Starts scratch servers on loopback."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from .client import Client

HERE = Path(__file__).resolve().parent.parent
USER, PASSWORD = "admin", "differential-harness"
CREDENTIALS = f"{USER}:{PASSWORD}"
# Enough for Maven to fetch and build Flowable.
START_SECONDS = 900


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command: list[str], port: int, environment: dict[str, str]) -> Iterator[str]:
    origin, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            while not is_up(origin):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"{command[0]} did not start")
                time.sleep(0.2)
            yield origin
        finally:
            server.terminate()


def is_up(origin: str) -> bool:
    with suppress(OSError):
        return Client(origin, CREDENTIALS).send("GET", "/management/engine").succeeded
    return False


def flowable() -> AbstractContextManager[str]:
    """The harness runs its jobs, and its JVM is set for a short life on few cores, which would spoil a benchmark."""
    port = free_port()
    command = [str(HERE / "server/run.sh"), f"--server.port={port}", "--flowable.async-executor-activate=false"]
    return serving(command, port, {"JAVA_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx1500m"})


def tabane(binary: Path, *arguments: str) -> AbstractContextManager[str]:
    port = free_port()
    command = [str(binary.resolve()), "serve", f"--listen=127.0.0.1:{port}", "--log-level=error", *arguments]
    return serving(command, port, {"TABANE_ADMIN_PASSWORD": PASSWORD})
