"""Rate-distortion curves and quality by frame. Importing this needs matplotlib."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from driver.options import ENCODERS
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
    curve_axes.set(title=f"{name}: {number(clip['bd_rate'], '{:+.1f}%')}", xlabel="kbit a frame", xscale="log")
    curve_axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    curve_axes.xaxis.set_major_formatter("{x:g}")
    curve_axes.xaxis.set_minor_formatter(NullFormatter())
    frame_axes.set(title=f"{name} by frame", xlabel="frame")
    for axes in (curve_axes, frame_axes):
        axes.set_ylabel(f"{metric.upper()}, dB")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")


def plot_comparison(result: Json, folder: Path) -> None:
    rows = math.ceil(2 * len(result["clips"]) / COLUMNS)
    figure = Figure(figsize=(4.5 * COLUMNS, 3.4 * rows), layout="tight")
    for index, (name, clip) in enumerate(result["clips"].items()):
        curve_axes, frame_axes = (figure.add_subplot(rows, COLUMNS, 2 * index + panel) for panel in (1, 2))
        _draw_clip(curve_axes, frame_axes, name, clip, result["metric"])
    figure.suptitle(f"warpenc {result['preset']} against x264 {result['against']}")
    figure.savefig(folder / f"{result['preset']}-{result['metric']}.png", dpi=90)
