"""Draws how many times as fast as its best peer each row is."""

import matplotlib
from matplotlib.figure import Figure

from targets import advantage, is_wrong

COLOURS = {"K": "#2a6fb0", "P": "#2f8f6b", "C": "#b9772b"}
LABELS = {
    "K1": "resize to 224x224, antialiased",
    "K2": "resize to 640x360, antialiased",
    "K3": "resize to 224x224",
    "K4": "brightness",
    "K5": "brightness, packed to planar",
    "K6": "argmax, planar classes",
    "K7": "argmax, packed classes",
    "K8": "argmax, one long row",
    "K9": "softmax and top-5",
    "K10": "multinomial",
    "K11": "isinf",
    "P1": "one stream, on the device",
    "P2": "one stream, from ordinary memory",
    "P2b": "one stream, from the offered pool",
    "P3": "32 streams, ResNet-50",
    "P4": "32 streams, ResNet-18",
    "P6": "latency, ResNet-18",
    "P7": "32 streams, resize",
    "C1": "resize, antialiased",
    "C2": "resize",
    "C3": "brightness, RGB",
    "C3b": "brightness, NV12",
    "C4": "argmax",
}
STYLE = {"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "chart"}


def bars(runs):
    """Of several runs of a row, the last that has a peer counts."""
    found = {}
    for run in runs:
        for name, row in run["rows"].items():
            peers = row.get("peers", {})
            ratios = [(advantage(row, value), peer) for peer, value in peers.items() if value]
            if name in LABELS and ratios and not is_wrong(row):
                found[name] = (*min(ratios), run["machine"]["cpu" if name[0] == "C" else "gpu"])
    return {name: found[name] for name in LABELS if name in found}


def draw(runs, path):
    found = bars(runs)
    if not found:
        raise SystemExit("No row has a peer, so there is nothing to draw")
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7, 1.3 + 0.2 * len(found)), layout="constrained")
        axes = figure.subplots()
        groups = {}
        for place, (name, (times, peer, device)) in enumerate(found.items()):
            kind = {"K": "kernels", "P": "pipelines", "C": "one thread"}[name[0]]
            bar = axes.barh(place, times - 1, 0.7, left=1, color=COLOURS[name[0]])
            groups[f"{kind}: {device or 'GPU'}"] = bar
            words = f"{times:.{2 if times < 2 else 1}f}x  {peer.partition(',')[0]}"
            axes.annotate(
                words, (max(times, 1), place), (3, 0), textcoords="offset points", va="center"
            )
        ratios = [times for times, *_ in found.values()]
        axes.set_xscale("log")
        ticks = [tick for tick in (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100) if tick < 2 * max(ratios)]
        axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
        # The words on the longest bar take about half of the width.
        axes.set_xlim(min(*ratios, 1) * 0.95, max(*ratios, 2) ** 1.7)
        axes.set_yticks(range(len(found)), [f"{LABELS[name]}  {name}" for name in found])
        axes.set_ylim(len(found) - 0.4, -0.6)
        axes.minorticks_off()
        axes.tick_params(axis="y", length=0)
        axes.axvline(1, color="black", linewidth=0.6)
        axes.spines[["left", "top", "right"]].set_visible(False)
        axes.set_title("Times as fast as the best peer", loc="left", weight="bold")
        figure.legend(
            groups.values(), groups, loc="outside lower center", frameon=False, fontsize=7
        )
        figure.savefig(path, dpi=130, metadata={"Date": None} if path.suffix == ".svg" else None)
