"""Runs other people's BPMN files against a server: betsy's conformance cases, and Flowable's own test models."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from differential import servers

# Most of a case's time is spent on its timers. Cases send signals, so each share gets a server of its own.
SHARES = 4


def judge(binary: Path, corpora: Path, cases: str, only: list[str]) -> bool:
    corpus = corpora / "betsy-bpmn"
    with servers.tabane(binary) as origin:
        command = [sys.executable, str(corpora / "bpmn_check.py"), f"--server={origin}/process-api"]
        command += [f"--auth={servers.CREDENTIALS}", f"--corpus={corpus}", f"--cases={corpus / cases}"]
        return subprocess.run(command + [f"--only={case}" for case in only], check=False).returncode == 0


def shares_of(cases: Path) -> list[list[str]]:
    """The ids of the cases, dealt out so that the slow ones are spread."""
    slowest_first = sorted(json.loads(cases.read_text(encoding="utf-8")), key=lambda case: -case["delay_ms"])
    ids = [case["id"] for case in slowest_first]
    return [ids[share::SHARES] for share in range(SHARES)]


def check_models(binary: Path, folder: Path) -> bool:
    files = sorted(str(path) for path in folder.rglob("*.bpmn*"))
    checked = subprocess.run([str(binary), "check", *files], capture_output=True, text=True, check=False)
    lines = checked.stdout.splitlines()
    print(*(line for line in lines if ": error[" in line), *lines[-1:], checked.stderr, sep="\n")
    return checked.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/debug/tabane"))
    parser.add_argument("--corpora", type=Path, default=Path("../shared/corpora"))
    options = parser.parse_args()
    binary, corpora = options.binary, options.corpora
    runs = [("cases.json", ids) for ids in shares_of(corpora / "betsy-bpmn/cases.json")] + [("rejects.json", [])]
    with ThreadPoolExecutor(len(runs)) as pool:
        outcomes = list(pool.map(lambda run: judge(binary, corpora, *run), runs))
    outcomes.append(check_models(binary, corpora / "flowable-models"))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
