"""Runs Bazel's tests, and counts their cases rather than their targets."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

from tools.commands import BUILD_OPTIONS


def outcome_of(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is not None or case.get("status") == "notrun":
        return "skipped"
    return "passed"


def count_cases(result: dict[str, Any]) -> Counter[str]:
    """Counts the cases of one testResult of Bazel's build events."""
    counts: Counter[str] = Counter()
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            try:
                report = ElementTree.parse(unquote(urlparse(output["uri"]).path))
            except (OSError, ElementTree.ParseError):
                continue
            counts.update(map(outcome_of, report.iter("testcase")))
    # A test that crashes, or runs out of time, reports no failed case itself.
    if result.get("status") != "PASSED":
        counts["failed"] = max(counts["failed"], 1)
    return counts


def main() -> int:
    counts: Counter[str] = Counter()
    with tempfile.NamedTemporaryFile() as events:
        command = ["bazel", "test", *BUILD_OPTIONS, "--keep_going",
                   f"--build_event_json_file={events.name}"]
        status = subprocess.run(command + (sys.argv[1:] or ["//..."])).returncode
        for line in Path(events.name).read_text().splitlines():
            if result := json.loads(line).get("testResult"):
                counts += count_cases(result)
    if status != 0:
        counts["failed"] = max(counts["failed"], 1)
    if counts["skipped"]:
        print(f"{counts['skipped']} skipped")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
