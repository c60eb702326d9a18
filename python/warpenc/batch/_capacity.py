"""How much work a worker takes on."""

import math
import os
from dataclasses import dataclass
from typing import NamedTuple

# Two for each of the seven engines of an H100: one is opened or finished while the other decodes.
_NVDEC_JOBS = 14
# Entropy coding needs about half of the cores, and the CPU's decoders get the rest.
_CORES_PER_CPU_DECODER = 4
_MOST_CPU_DECODERS = 8
_JOBS_WITHOUT_GPU = 4


class Capacity(NamedTuple):
    jobs: int
    cpu_decoders: int
    """Of those jobs. The others use NVDEC for what it can decode."""
    decode_threads: int


@dataclass(frozen=True)
class Limits:
    """What the user has asked of each worker."""

    gpu_share: float = 1
    jobs: int | None = None
    cpu_decoders: int | None = None
    timeout: float = 300

    def __post_init__(self) -> None:
        if not 0 < self.gpu_share <= 1:
            raise ValueError(f"gpu_share {self.gpu_share} is not allowed: use a fraction above 0, up to 1")
        for name, least in (("jobs", 1), ("cpu_decoders", 0), ("timeout", 1)):
            if (value := getattr(self, name)) is not None and not value >= least:
                raise ValueError(f"{name} {value} is not allowed: use {least} or more")

    def capacity(self, device: str, cores: float) -> Capacity:
        """`cores` are the worker's part of the machine."""
        if device == "cpu":
            jobs = cpu_decoders = self.jobs or min(_JOBS_WITHOUT_GPU, math.ceil(cores))
        else:
            usual = min(int(cores / _CORES_PER_CPU_DECODER), _MOST_CPU_DECODERS, (self.jobs or 10**6) // 4)
            cpu_decoders = usual if self.cpu_decoders is None else self.cpu_decoders
            jobs = self.jobs or math.ceil(_NVDEC_JOBS * self.gpu_share) + cpu_decoders
        # Where NVDEC can decode nothing, the jobs together must fill the cores.
        return Capacity(jobs, min(cpu_decoders, jobs), math.ceil(2 * cores / jobs))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))
