"""A row in words."""

from targets import advantage, over_allowance, over_best_peer

WORST = 25
VERDICTS = {True: "holds", False: "MISSED", None: "not judged"}


def number(value):
    if value is None:
        return "absent"
    return f"{value:,.0f}" if value >= 1000 else f"{value:.{1 if value >= 3 else 2}f}"


def figures(row):
    if "unavailable" in row:
        return [f"not measured: {row['unavailable']}"]
    parts = [f"{number(row['ours'])} {row['unit']}"]
    if row.get("cores"):
        parts[0] += f" on {row['cores']} cores"
    if times := over_best_peer(row):
        parts.append(f"{times:.2f}x the best peer")
    if row.get("peers"):
        parts.append(", ".join(f"{name} {number(value)}" for name, value in row["peers"].items()))
    if "limit" in row:
        name, value = row["limit"]
        cores = f" on {row['limit_cores']} cores" if "limit_cores" in row else ""
        parts.append(f"{advantage(row, value):.0%} of {name} ({number(value)}{cores})")
    if "note" in row:
        parts.append(row["note"])
    if "wrong" in row:
        parts.append(f"WRONG RESULT: {row['wrong']}")
    if row.get("checked") is False:
        parts.append("result not checked here")
    return parts + [f"{name} failed: {why}" for name, why in row.get("failures", {}).items()]


def brief(case):
    others = {"copy": case["limit"][1]} if "limit" in case else {}
    others |= {name: value for name, value in case["peers"].items() if value}
    beside = ", ".join(f"{name} {number(value)}" for name, value in others.items())
    return (
        f"{over_allowance(case) or 0:5.2f} {number(case['ours']):>6} us {case['title']} ({beside})"
    )


def sweep_lines(cases):
    timed = [case for case in cases if "ours" in case]
    timed.sort(key=lambda case: over_allowance(case) or 0, reverse=True)
    over = sum((over_allowance(case) or 0) > 1 for case in timed)
    slower = [case for case in timed if (over_best_peer(case) or 1) < 1]
    troubled = [case for case in cases if case.keys() & {"unavailable", "wrong", "failures"}]
    return [
        f"{over} take longer than 4 x copy + 10 us; the worst, as multiples of that:",
        *map(brief, timed[:WORST]),
        f"{len(slower)} are slower than a peer",
        *map(brief, slower),
        f"{len(troubled)} are wrong or incomplete",
        *(f"{case['title']}: {'; '.join(figures(case))}" for case in troubled),
    ]


def describe(row):
    if "unavailable" in row:
        return figures(row)[0]
    lines = sweep_lines(row["cases"]) if "ours" not in row else ["; ".join(figures(row))]
    if verdicts := [f"{words} {VERDICTS[holds]}" for words, holds in row["targets"].items()]:
        lines.append(f"target: {'; '.join(verdicts)}")
    return "\n     ".join([row["title"], *lines])
