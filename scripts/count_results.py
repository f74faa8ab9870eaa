"""Prints how many tests of a CTest JUnit file passed, failed and were skipped."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.get("status") == "run":
        return "passed"
    # CTest also files a test whose program is missing under "skipped".
    skip = case.find("skipped")
    chose_to_skip = skip is not None and skip.get("message", "").startswith("SKIP_")
    return "skipped" if chose_to_skip or case.get("status") == "disabled" else "failed"


if __name__ == "__main__":
    counts = Counter(map(outcome, ElementTree.parse(sys.argv[1]).iter("testcase")))
    print(counts["passed"], counts["failed"], counts["skipped"])
