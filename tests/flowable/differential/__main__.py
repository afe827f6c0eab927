"""Compares an engine with a recording of Flowable, which is made first where it is missing or out of date."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

from . import servers
from .cases import Case, find_cases, play_all
from .client import Row
from .report import report

CHECKOUT = servers.HERE.parent.parent
OUTPUT = CHECKOUT / "target/flowable"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    add = parser.add_argument
    default_corpus = CHECKOUT.parent / "shared/corpora/flowable-models"
    add("--corpus", type=Path, default=default_corpus, help="holds the folders portable and java")
    add("--recording", type=Path, default=OUTPUT / "recording", help="where Flowable's transcripts are kept")
    add("--only", nargs="+", default=[], metavar="TEXT", help="takes the models whose file names contain one of these")
    add("--binary", type=Path, default=CHECKOUT / "target/debug/tabane", help="is started on a scratch store")
    add("--server", metavar="ORIGIN", help=f"compares this scratch server instead, as {servers.CREDENTIALS}")
    add("--flowable", metavar="ORIGIN", help="records this Flowable, whose async executor is off, instead of a new one")
    add("--record", action="store_true", help="only records")
    add("--jobs", type=int, default=4, help="how many runs go on at once")
    add("--patience", type=float, default=2, metavar="SECONDS", help="how long a difference must last")
    add("--verbose", action="store_true", help="prints every difference of the first step that differs")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    if not (options.corpus / "portable").is_dir() or not (options.corpus / "java").is_dir():
        sys.exit(f"{options.corpus} must hold the folders portable and java; name another with --corpus")
    cases, skipped = find_cases(options.corpus, options.recording, options.only)
    if not cases:
        sys.exit(f"there is no model to run; skipped: {skipped or 'none'}")
    if missing := [case for case in cases if case.recorded() is None]:
        print(f"Recording {len(missing)} runs of Flowable in {options.recording}", file=sys.stderr)
        with nullcontext(options.flowable) if options.flowable else servers.flowable() as origin:
            play_all(missing, origin, options.jobs, None, lambda case, found: case.save(case.recording, found))
    if options.record:
        return 0

    found: dict[int, list[Row]] = {}

    def keep(case: Case, transcript: list[Row]) -> None:
        found[id(case)] = transcript
        case.save(OUTPUT / "compared", transcript)

    with nullcontext(options.server) if options.server else servers.tabane(options.binary) as origin:
        play_all(cases, origin, options.jobs, options.patience, keep)
    return 0 if report([(case, found[id(case)]) for case in cases], skipped, options.verbose) else 1


sys.exit(main())
