"""What every part of the benchmark works with."""

from dataclasses import dataclass, field
from pathlib import Path

from driver.clips import Clip
from driver.options import Options
from driver.worker import Json, Worker


@dataclass
class Bench:
    options: Options
    programs: Path
    clips: list[Clip]
    scratch: Path
    workers: dict[str, Worker] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    # What several parts need is measured once.
    long_runs: dict[tuple[str, str], Json] = field(default_factory=dict)
    curves: dict[tuple[str, str, tuple[int, ...]], dict[str, Json]] = field(default_factory=dict)

    @property
    def gpu(self) -> int | None:
        """The index of the card that warpenc runs on."""
        if "warpenc" not in self.workers or not self.workers["warpenc"].facts["on_gpu"]:
            return None
        return int(self.options.device.partition(":")[2] or 0)

    def fail(self, message: str) -> None:
        """Notes a wrong result. The other measurements go on, since time on a GPU host may be short."""
        print(f"FAILED: {message}")
        self.failures.append(message)
