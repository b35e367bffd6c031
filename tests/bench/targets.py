"""What each row is to reach. A target's test gives None where this run cannot tell."""

import math


def advantage(row, other):
    """How many times as fast as `other` the plugin is."""
    more, less = (row["ours"], other) if row["unit"] == "fps" else (other, row["ours"])
    return more / less if less else math.inf


def over_best_peer(row):
    present = [value for value in row.get("peers", {}).values() if value]
    return min((advantage(row, value) for value in present), default=None)


def over_allowance(case):
    """The time of a case of the sweep, as a multiple of what it may take."""
    return case["ours"] / (4 * case["limit"][1] + 10) if "limit" in case else None


def at_least(value, least):
    return None if value is None else value >= least


def best_peer(times):
    return f"{times}x the best peer", lambda row: at_least(over_best_peer(row), times)


def peer(name, times):
    def test(row):
        other = row["peers"].get(name)
        return advantage(row, other) >= times if other else None

    return f"{times}x {name}", test


def of_limit(words, test):
    return words, lambda row: test(row, row["limit"][1]) if "limit" in row else None


def share(percent):
    return of_limit(
        f"{percent}% of the limit", lambda row, limit: advantage(row, limit) >= percent / 100
    )


def under(most, unit):
    return f"under {most} {unit}", lambda row: row["ours"] < most


def every_case(words, figure, test):
    def test_all(row):
        figures = [value for value in map(figure, row["cases"]) if value is not None]
        return all(map(test, figures)) if figures else None

    return words, test_all


NO_SLOWER = every_case("no slower than a peer", over_best_peer, lambda times: times >= 1)
TARGETS = {
    "K1": [best_peer(10)],
    "K2": [best_peer(8)],
    "K3": [best_peer(4)],
    "K4": [share(92)],
    "K5": [best_peer(2), share(88)],
    "K6": [share(92)],
    "K7": [share(85)],
    "K8": [share(80)],
    "K9": [best_peer(4)],
    "K10": [best_peer(4)],
    "K11": [share(92)],
    "D1": [best_peer(4)],
    "M1": [under(10, "us")],
    "I1": [under(5, "us")],
    "I2": [under(30, "us")],
    "P1": [peer("hipconvertscale", 2), peer("cudaconvertscale", 1)],
    "P2": [best_peer(3)],
    "P2b": [share(85)],
    "P3": [share(92)],
    "P4": [share(80)],
    "P5": [
        share(97),
        of_limit("2 more cores at most", lambda row, _: row["cores"] <= row["limit_cores"] + 2),
    ],
    "P6": [of_limit("the tuned model plus 100 us", lambda row, limit: row["ours"] <= limit + 100)],
    "P7": [best_peer(4)],
    "C1": [best_peer(4)],
    "C2": [best_peer(2)],
    "C3": [best_peer(2)],
    "C3b": [best_peer(2)],
    "C4": [best_peer(8)],
    "start": [under(0.3, "s")],
    "cold": [under(2, "s")],
    "camera": [under(40, "MB")],
    "growth": [under(0.5, "MB")],
    "soak": [under(32, "MB")],
    "sweep": [
        every_case("within 4 x copy + 10 us", over_allowance, lambda times: times <= 1),
        NO_SLOWER,
    ],
    "Csweep": [NO_SLOWER],
}


def judge(name, row):
    """Each target in words, and whether it holds. None holds for a wrong result."""
    return {
        words: None if "unavailable" in row else not is_wrong(row) and test(row)
        for words, test in TARGETS.get(name, ())
    }


def is_wrong(row):
    return any("wrong" in part for part in row.get("cases", [row]))
