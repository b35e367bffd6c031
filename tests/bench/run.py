"""Runs the benchmarks beside the peers that are installed, and prints a table."""

import argparse
import importlib.util
import json
import sys
import time
from pathlib import Path

import costs
import cpu
import detect
import interfaces
import kernels
import machine
import motion
import overlay
import peers
import pipelines
import regions
import report
import soak
import sweep
import targets
from programs import explain

GROUPS = kernels, regions, detect, motion, overlay, pipelines, costs, interfaces, cpu
USUAL_ROWS = {name: row for group in GROUPS for name, row in group.ROWS.items()}
ROWS = USUAL_ROWS | sweep.ROWS | cpu.ROWS_ON_REQUEST | soak.ROWS


def run_row(name, settings):
    start = time.monotonic()
    try:
        row = ROWS[name](name, settings)
    except SystemExit as error:
        row = {"unavailable": str(error), "wrong": str(error)}
    except Exception as error:
        row = {"unavailable": explain(error)}
    return row | {
        "targets": targets.judge(name, row),
        "seconds": round(time.monotonic() - start, 1),
    }


def run_rows(names, settings):
    figures = {"machine": machine.describe(), "rows": {}}
    kernels.prepare(names, settings)
    for name in names:
        row = figures["rows"][name] = run_row(name, settings)
        print(f"{name:4} {report.describe(row)}", flush=True)
        figures["machine"]["versions"] |= machine.imported_versions() | peers.VERSIONS
        if settings.json:
            settings.json.write_text(json.dumps(figures, indent=2) + "\n")
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; the last three if named"
    )
    parser.add_argument("--build", type=Path, help="the build folder")
    parser.add_argument("--clip", type=Path, help="1080p H.264 byte stream, where ffmpeg is absent")
    parser.add_argument("--json", type=Path, help="a file to write the figures to")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument(
        "--match", default="", help="text that the titles of sweep's cases must have"
    )
    parser.add_argument(
        "--chart", type=Path, help="a file to draw the figures in; needs matplotlib"
    )
    parser.add_argument(
        "--load",
        type=Path,
        nargs="+",
        metavar="JSON",
        help="saved figures to chart, in place of a run",
    )
    settings = parser.parse_args()
    if unknown := [name for name in settings.rows if name not in ROWS]:
        parser.error(f"no such row: {', '.join(unknown)}")
    if settings.load and not settings.chart:
        parser.error("--load needs --chart")
    if not settings.load and not settings.build:
        parser.error("a run needs --build")
    if settings.chart and not importlib.util.find_spec("matplotlib"):
        parser.error("--chart needs matplotlib; --json keeps the figures, to --load elsewhere")

    if settings.load:
        runs = [json.loads(path.read_text()) for path in settings.load]
    else:
        runs = [run_rows(settings.rows or list(USUAL_ROWS), settings)]
    if settings.chart:
        importlib.import_module("chart").draw(runs, settings.chart)
    sys.exit(any(targets.is_wrong(row) for run in runs for row in run["rows"].values()))


if __name__ == "__main__":
    main()
