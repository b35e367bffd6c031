"""Counts the test cases in a Meson testlog.json, and lists those that were skipped."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CHECK_SUMMARY = re.compile(r"^\d+%: Checks: (\d+), Failures: (\d+), Errors: (\d+)", re.MULTILINE)
PYTEST_SUMMARY = re.compile(r"^[= ]*((?:\d+ \w+(?:, )?)+) in [\d.]+s", re.MULTILINE)
TAP_CASE = re.compile(r"^(ok|not ok) \d+(.*)", re.MULTILINE)
SKIP = re.compile(r"^(?:SKIP:|SKIPPED \[\d+\]|ok \d+(?=.*# SKIP)) *(.*)", re.MULTILINE)
PYTEST_OUTCOMES = {
    "passed": "passed",
    "xpassed": "passed",
    "failed": "failed",
    "error": "failed",
    "errors": "failed",
    "skipped": "skipped",
    "xfailed": "skipped",
}


def count_cases(output: str, skips: int) -> Counter[str]:
    """The cases that a program's output reports; `skips` of them have a line that says so."""
    cases: Counter[str] = Counter()
    for checks, failures, errors in CHECK_SUMMARY.findall(output):
        cases["failed"] += int(failures) + int(errors)
        cases["passed"] += int(checks) - int(failures) - int(errors)
    for verdict, _ in TAP_CASE.findall(output):
        cases["passed" if verdict == "ok" else "failed"] += 1
    # Both of these call a case that skipped itself passed.
    cases["passed"] = max(cases["passed"] - skips, 0)
    for summary in PYTEST_SUMMARY.findall(output):
        for number, word in re.findall(r"(\d+) (\w+)", summary):
            if word in PYTEST_OUTCOMES:
                cases[PYTEST_OUTCOMES[word]] += int(number)
    cases["skipped"] = max(cases["skipped"], skips)
    return cases


def count_program(result: str, output: str) -> tuple[Counter[str], list[str]]:
    """A program's cases and its reasons for skips. Meson's `result` overrules its output."""
    reasons = SKIP.findall(output)
    cases = count_cases(output, len(reasons))
    if result == "SKIP":
        return Counter(skipped=max(cases["skipped"], 1)), reasons or ["no reason given"]
    if result in {"OK", "EXPECTEDFAIL"}:
        cases["passed"] += cases.pop("failed", 0)
        if not cases.total():
            cases["passed"] = 1
    else:
        cases["failed"] = max(cases["failed"], 1)
    return cases, reasons


def main(log: Path) -> int:
    total: Counter[str] = Counter()
    for line in log.read_text(encoding="utf-8").splitlines():
        test = json.loads(line)
        output = f"{test.get('stdout') or ''}\n{test.get('stderr') or ''}"
        cases, reasons = count_program(test["result"], output)
        total += cases
        for reason, times in Counter(reasons).items():
            print(f"skipped in {test['name']}: {reason}" + (f" ({times} times)" * (times > 1)))
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
