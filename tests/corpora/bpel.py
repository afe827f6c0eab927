"""Runs betsy's BPEL cases against a server on each store."""

import argparse
import importlib
import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from differential import servers

# Most of a case's time is spent on its timers, and each has a process and a partner of its own.
AT_ONCE = 12


@contextmanager
def scratch_postgres() -> Iterator[str]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["scripts/scratch-postgres.sh"], stdin=pipe, stdout=pipe, text=True) as postgres:
        print("url", file=postgres.stdin, flush=True)
        yield postgres.stdout.readline().strip()


def judge(options: argparse.Namespace, store: str, *arguments: str) -> bool:
    checker, corpus = importlib.import_module("soap_check"), options.corpora / "betsy-bpel"
    has_passed = True
    with servers.tabane(options.binary, "--allow-host=127.0.0.1", *arguments) as origin:
        engine = checker.Engine(f"{origin}/process-api", servers.CREDENTIALS)
        for name in options.cases:
            cases = json.loads((corpus / name).read_bytes())
            cases = [case for case in cases if not options.only or case["id"] in options.only]
            with ThreadPoolExecutor(AT_ONCE) as pool:
                outcomes = list(pool.map(lambda case: checker.passes(engine, corpus, case), cases))
            print(f"betsy-bpel/{name} on {store}: {sum(outcomes)} of {len(outcomes)} passed", flush=True)
            has_passed &= all(outcomes)
    return has_passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/debug/tabane"))
    parser.add_argument("--corpora", type=Path, default=Path("../shared/corpora"))
    parser.add_argument("--cases", nargs="+", default=["cases.json", "rejects.json"])
    parser.add_argument("--only", nargs="+", metavar="ID")
    options = parser.parse_args()
    sys.dont_write_bytecode = True
    sys.path.append(str(options.corpora))
    with scratch_postgres() as url:
        outcomes = [judge(options, "redb"), judge(options, "Postgres", f"--database-url={url}")]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
