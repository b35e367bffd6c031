"""Writes a compilation database with each hand-written C file once, and prints those files.

clang-tidy checks a file again for each command that builds it.
"""

import json
import sys
from pathlib import Path


def main(source: Path, destination: Path) -> None:
    units: dict[Path, dict[str, str]] = {}
    for unit in json.loads(source.read_text(encoding="utf-8")):
        build = Path(unit["directory"]).resolve()
        path = (build / unit["file"]).resolve()
        if path.suffix == ".c" and not path.is_relative_to(build):
            units.setdefault(path, unit)
    destination.write_text(json.dumps(list(units.values())), encoding="utf-8")
    for path in units:
        print(path, end="\0")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
