"""Rate-distortion curves, quality by frame, and speed against compression. Importing this needs matplotlib."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, LogLocator, NullFormatter

from driver.options import ENCODERS, PRESETS
from driver.tables import number
from driver.worker import Json

COLUMNS = 4  # Two clips to a row, with two panels each.


def _draw_clip(curve_axes: Axes, frame_axes: Axes, name: str, clip: Json, metric: str) -> None:
    for colour, encoder in enumerate(ENCODERS):
        if not (points := clip.get(encoder)):
            continue
        rates = [point["bytes"] / 125 / len(point["frame_bytes"]) for point in points]
        curve_axes.plot(rates, [point[metric] for point in points], f"C{colour}o-", label=encoder)
        curve_axes.plot(rates, [point[f"worst_{metric}"] for point in points], f"C{colour}:", label="its worst 5%")
        shown = points[min(1, len(points) - 1)]
        label = f"{encoder}, CRF {shown['crf']}, {shown['bytes'] / 1000:,.0f} kB"
        frame_axes.plot(shown[f"frame_{metric}"], f"C{colour}", linewidth=1, label=label)
        worst = shown[f"worst_{metric}"]
        frame_axes.axhline(worst, color=f"C{colour}", linestyle=":", label=f"its worst 5%: {worst:.2f} dB")
    title = f"{name}: {number(clip['bd_rate'], '{:+.1f}%')}" if "bd_rate" in clip else name
    curve_axes.set(title=title, xlabel="kbit a frame", xscale="log")
    curve_axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    curve_axes.xaxis.set_major_formatter("{x:g}")
    curve_axes.xaxis.set_minor_formatter(NullFormatter())
    frame_axes.set(title=f"{name} by frame", xlabel="frame")
    for axes in (curve_axes, frame_axes):
        axes.set_ylabel(f"{metric.upper()}, dB")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")


def _plot_comparison(result: Json, path: Path) -> None:
    rows = math.ceil(2 * len(result["clips"]) / COLUMNS)
    figure = Figure(figsize=(4.5 * COLUMNS, 3.4 * rows), layout="tight")
    for index, (name, clip) in enumerate(result["clips"].items()):
        curve_axes, frame_axes = (figure.add_subplot(rows, COLUMNS, 2 * index + panel) for panel in (1, 2))
        _draw_clip(curve_axes, frame_axes, name, clip, result["metric"])
    figure.suptitle(f"warpenc {result['preset']} against x264 {result['against']}")
    figure.savefig(path, dpi=90)


def _plot_ladder(steps: list[Json], path: Path) -> None:
    figure = Figure(figsize=(7, 4.5), layout="tight")
    axes = figure.add_subplot()
    for colour, encoder in enumerate(ENCODERS):
        shown = [step for step in steps if step["encoder"] == encoder and step["bd_rate"] is not None]
        shown.sort(key=lambda step: PRESETS.index(step["preset"]))
        axes.plot([step["fps"] for step in shown], [step["bd_rate"] for step in shown], f"C{colour}o-", label=encoder)
        for step in shown:
            axes.annotate(step["preset"], (step["fps"], step["bd_rate"]), (5, -11), textcoords="offset points")
    axes.set(xscale="log", xlabel="frames/s", ylabel="BD-rate against x264 medium, PSNR (lower is better)")
    axes.xaxis.set_major_formatter("{x:,g}")
    # Or x264 ultrafast, with several times the bits, would squeeze all others into one line.
    axes.set_yscale("symlog", linthresh=25, linscale=2)
    axes.yaxis.set_major_locator(FixedLocator([-20, -10, 0, 10, 25, 50, 100, 250]))
    axes.yaxis.set_major_formatter("{x:+g}%")
    axes.margins(0.16, 0.12)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=120)


def plot_results(results: Json, folder: Path) -> None:
    for result in results.get("quality", []):
        _plot_comparison(result, folder / f"{result['preset']}-{result['metric']}.png")
    for result in results.get("crf", []):
        _plot_comparison(result, folder / f"{result['preset']}-crf.png")
    if "ladder" in results:
        _plot_ladder(results["ladder"], folder / "ladder.png")
