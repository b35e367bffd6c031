"""Runs the benchmarks beside the peers that are installed, and prints a table."""

import argparse
import json
import tempfile
from pathlib import Path

import cpu
import kernels
import pipelines
from programs import UnavailableError

ROWS = kernels.ROWS | pipelines.ROWS | cpu.ROWS | cpu.ROWS_ON_REQUEST


def number(value):
    if value is None:
        return "absent"
    return f"{value:,.0f}" if value >= 1000 else f"{value:.1f}"


def advantage(row, other):
    """How many times as fast as `other` the plugin is."""
    return row["ours"] / other if row["unit"] == "fps" else other / row["ours"]


def describe(row):
    if "unavailable" in row:
        return f"not measured: {row['unavailable']}"
    parts = [f"{number(row['ours'])} {row['unit']}"]
    if row.get("cores"):
        parts[0] += f" on {row['cores']} cores"
    if present := [value for value in row["peers"].values() if value]:
        parts.append(f"{min(advantage(row, value) for value in present):.2f}x the best peer")
    if row["peers"]:
        parts.append(", ".join(f"{name} {number(value)}" for name, value in row["peers"].items()))
    if "limit" in row:
        name, value = row["limit"]
        cores = f" on {row['limit_cores']} cores" if "limit_cores" in row else ""
        parts.append(f"{advantage(row, value):.0%} of {name} ({number(value)}{cores})")
    if row.get("checked") is False:
        parts.append("result not checked here")
    return f"{row['title']}\n     " + "; ".join(parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; default: all")
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--clip", type=Path, help="1080p H.264 byte stream, where ffmpeg is absent")
    parser.add_argument("--json", type=Path, help="a file to write the figures to")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    settings = parser.parse_args()
    if unknown := [name for name in settings.rows if name not in ROWS]:
        parser.error(f"no such row: {', '.join(unknown)}")

    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        settings.scratch = Path(scratch)
        for name in settings.rows or [name for name in ROWS if name not in cpu.ROWS_ON_REQUEST]:
            try:
                results[name] = ROWS[name](name, settings)
            except UnavailableError as reason:
                results[name] = {"unavailable": str(reason)}
            print(f"{name:4} {describe(results[name])}", flush=True)
            if settings.json:
                settings.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
