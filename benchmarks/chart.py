"""The README's chart, drawn by `speed.py --chart`."""

PANELS = {
    "epochs": "Ten epochs\nagainst fastersom",
    "default": "The default fit\nagainst fastersom's ten",
    "predict": "Finding winners\nagainst faiss",
    "online": "Online steps\nagainst numbasom",
}


def draw(ratios, path):
    """`ratios` holds, for each panel, how many times faster somkit is on each workload."""
    from matplotlib.figure import Figure

    lines = [line for line in PANELS if ratios.get(line)]
    workloads = list(dict.fromkeys(name for line in lines for name in ratios[line]))
    figure = Figure((2.4 * len(lines), 3.4), layout="constrained")
    panels = figure.subplots(1, len(lines), sharex=True, sharey=True, squeeze=False)[0]
    for panel, line in zip(panels, lines, strict=True):
        places, values = [workloads.index(name) for name in ratios[line]], list(ratios[line].values())
        bars = panel.barh(places, [value - 1 for value in values], 0.7, left=1, color="#2a6f97")
        panel.bar_label(bars, [f"{value:.{int(value < 10)}f}" for value in values], padding=3, fontsize=9)
        panel.set_title(PANELS[line], loc="left", fontsize=10)
        panel.spines[["top", "right"]].set_visible(False)
    every = [ratio for line in lines for ratio in ratios[line].values()]
    panels[0].set(xscale="log", xlim=(min(1, 0.45 * min(every)), 3 * max(every)))
    panels[0].set_xticks([1, 10, 100], ["1", "10", "100"])
    panels[0].set_yticks(range(len(workloads)), workloads)
    panels[0].invert_yaxis()
    figure.supxlabel(
        "Times as fast as the fastest peer on ten real tables, on two cores (log scale)", fontsize=10
    )
    figure.savefig(path, dpi=110)
