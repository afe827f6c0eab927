"""Sums up a comparison."""

import tomllib
from collections import defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from .cases import Case
from .client import Row
from .differences import Difference, first_differences
from .driver import DEPLOY_ONLY
from .servers import HERE

TARGET = 0.98
DETAIL_WIDTH = 200
KNOWN = tomllib.loads((HERE / "known-differences.toml").read_text()).get("known", [])

RUN, REFUSED, JAVA = "that Flowable runs", "that Flowable refuses to deploy or start", "with Java, only deployed"


@dataclass
class Verdict:
    """On one model, over all its strategies."""

    model: str
    group: str = REFUSED
    place: str = ""
    differences: list[Difference] = field(default_factory=list)

    def add(self, case: Case, found: list[Row]) -> None:
        expected = case.recorded() or []
        if case.strategy is DEPLOY_ONLY:
            self.group = JAVA if expected[0].get("status") == 201 else REFUSED
        elif expected[-1].get("instances"):
            self.group = RUN
        if not self.differences:
            step, self.differences = first_differences(expected, found)
            self.place = f"{case.strategy.name}, step {step}"

    def reason(self) -> str | None:
        """Why it is known to differ."""
        for known in KNOWN:
            if fnmatchcase(self.differences[0].kind, known["kind"]) and any(
                fnmatchcase(self.model, pattern) for pattern in known["models"]
            ):
                return known["reason"]
        return None


def print_differences(verdicts: list[Verdict], is_verbose: bool) -> None:
    kinds: defaultdict[str, list[Verdict]] = defaultdict(list)
    for verdict in filter(lambda verdict: verdict.differences, verdicts):
        reason = verdict.reason()
        kinds[verdict.differences[0].kind + (f" (known: {reason})" if reason else "")].append(verdict)
    for kind, group in sorted(kinds.items(), key=lambda item: -len(item[1])):
        print(f"\n## {len(group)} x {kind}")
        for verdict in group:
            first, *others = verdict.differences
            more = f" (+{len(others)})" if others else ""
            detail = " ".join(first.detail.split())[: None if is_verbose else DETAIL_WIDTH]
            print(f"{verdict.model} [{verdict.place}] {detail}{more}")
            for other in others if is_verbose else []:
                print(f"    {other.kind}: {other.detail}")


def report(results: list[tuple[Case, list[Row]]], skipped: dict[str, str], is_verbose: bool) -> bool:
    """Prints the differences and the shares, and says whether the target is met."""
    verdicts: dict[str, Verdict] = {}
    for case, found in results:
        verdicts.setdefault(case.model, Verdict(case.model)).add(case, found)
    groups = {name: [each for each in verdicts.values() if each.group == name] for name in (REFUSED, JAVA, RUN)}
    if skipped:
        print("# Skipped, since they could reach beyond the engine or cannot be read\n")
        print("\n".join(f"{model}: {reason}" for model, reason in skipped.items()))
    for name, group in groups.items():
        if any(verdict.differences for verdict in group):
            print(f"\n# Models {name}")
            print_differences(group, is_verbose)
    print()
    shares = {}
    for name, group in groups.items():
        agreeing = sum(not verdict.differences for verdict in group)
        shares[name] = agreeing / len(group) if group else 1
        if group:
            print(f"Models {name}: {agreeing} of {len(group)} agree ({shares[name]:.1%})")
    return shares[RUN] >= TARGET and shares[JAVA] == 1
