"""Draws the performance page's figure from results.json."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

PICTURE = Path(__file__).parents[1] / "docs" / "media" / "performance.png"
SERIES = {
    "training expert {}": "expert",
    "training lanes {}": "expert on lanes",
    "training student {} 2": "student",
    "training transformer {} 2": "Transformer",
    "mjlab_peer {}": "mjlab",
}
RENDERERS = {"ours_ms": "RPL", "mujoco_warp_ms": "MuJoCo Warp", "paper_method_ms": "every mesh\nper ray"}


def draw(results: dict[str, Any]) -> None:
    cases, sizes = results["gpu_cases"], [2**power for power in range(10, 16)]
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    rate, memory, depth = (figure.add_subplot(1, 3, index) for index in (1, 2, 3))
    for pattern, label in SERIES.items():
        measured = {size: cases[pattern.format(size)] for size in sizes if cases.get(pattern.format(size))}
        if measured:
            rate.plot(list(measured), [case["steps_per_s"] / 1e6 for case in measured.values()], "o-", label=label)
            memory.plot(list(measured), [case["gpu_memory_gb"] for case in measured.values()], "o-", label=label)
    for axes, title in ((rate, "Million steps/s, with learning"), (memory, "GPU memory (GB)")):
        axes.set(xscale="log", xlabel="robots", title=title, ylim=(0, None))
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
        axes.legend()
    depth.bar_label(
        depth.bar(list(RENDERERS.values()), [cases["depth 1024 full"][key] for key in RENDERERS]), fmt="%.1f"
    )
    depth.set(title="Depth, 1024 robots x 2 cameras (ms)", ymargin=0.1)
    figure.suptitle(results["gpu"])
    figure.savefig(PICTURE, dpi=90)
