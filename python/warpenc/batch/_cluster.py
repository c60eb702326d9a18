"""Runs a batch on Ray Data, which places the workers, hands out the rows and repeats those of a node that is lost."""

import functools
import itertools
import logging
import math
import pickle
import socket
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from warpenc import DeviceError
from warpenc.batch._capacity import Limits, usable_cores
from warpenc.batch._child import Setup
from warpenc.batch._records import OutputFolder
from warpenc.batch._rows import Result, Task
from warpenc.batch._storage import extra
from warpenc.batch._worker import Worker

ROWS_PER_CALL = 16
# It also makes Ray spread workers that reserve nothing else, which it would place at random.
_WORKER_BYTES = 1 << 30
_PLANNED_ROWS = 256
# Ray passes on the planned rows when it has this much of them. Its default would be most of a million.
_BLOCK_BYTES = 256 << 10


def on_this_node() -> dict[str, str]:
    return {"ray.io/node-id": extra("ray", "ray").get_runtime_context().get_node_id()}


class RayWorker:
    """The part of an actor that does tasks. Several of Ray's calls use it at once, so it never runs dry between two."""

    def __init__(self, folder: OutputFolder, limits: Limits, on_gpu: bool, cpus: float) -> None:
        ray = extra("ray", "ray")
        node = next(node for node in ray.nodes() if node["NodeID"] == ray.get_runtime_context().get_node_id())
        cores = min(node["Resources"].get("CPU", 1), usable_cores())
        if on_gpu:
            cores *= limits.gpu_share / node["Resources"]["GPU"]
        device = "cuda:0" if on_gpu else "cpu"  # Ray shows it only its own GPU.
        self._worker = Worker(Setup(folder, device, limits, limits.capacity(device, cpus or cores)))
        self._threads = ThreadPoolExecutor(self._worker.tasks)

    def run(self, tasks: Iterable[Task | Result]) -> list[Result]:
        return list(self._threads.map(lambda task: self._worker.run(task) if isinstance(task, Task) else task, tasks))


@dataclass(frozen=True)
class Pool:
    """The workers that Ray is asked for."""

    limits: Limits
    device: str
    workers: int | None
    cpus: float
    rows_per_call: int

    def __post_init__(self) -> None:
        if self.device not in ("auto", "cpu", "cuda"):
            raise ValueError(f"device '{self.device}' is not allowed with Ray, which chooses the GPUs: use cuda or cpu")
        for name, least in (("workers", 1), ("cpus", 0), ("rows_per_call", 1)):
            if (value := getattr(self, name)) is not None and not value >= least:
                raise ValueError(f"{name} {value} is not allowed: use {least} or more")

    def map(self, dataset: Any, actor: type, folder: OutputFolder, *arguments: object) -> Any:
        """`actor` is made from a function that makes its `RayWorker`, and from `arguments`."""
        ray, share = extra("ray", "ray"), self.limits.gpu_share
        gpus = ray.cluster_resources().get("GPU", 0)
        on_gpu = self.device == "cuda" or (self.device == "auto" and gpus > 0)
        if on_gpu and not gpus and not self.workers:
            raise ValueError("the cluster has no GPU: give the number of workers, if it is to grow")
        nodes = sum(node["Alive"] and "CPU" in node["Resources"] for node in ray.nodes())
        workers = self.workers or max(int(gpus) * int(1 / share + 1e-6) if on_gpu else nodes, 1)
        # Enough to fill a worker while the last rows of two calls are still in work.
        jobs = self.limits.capacity("cuda" if on_gpu else "cpu", cores=self.cpus or 16 * share).jobs
        calls = math.ceil(jobs / self.rows_per_call) + 2
        compute = extra("ray.data", "ray").ActorPoolStrategy(
            size=workers,  # Ray would shrink a pool with a range while the first rows trickle in.
            max_tasks_in_flight_per_actor=calls,
            max_concurrent_calls_per_actor=calls,
            enable_true_multi_threading=True,
        )
        return dataset.repartition(target_num_rows_per_block=self.rows_per_call).map_batches(
            actor,
            fn_constructor_args=[functools.partial(RayWorker, folder, self.limits, on_gpu, self.cpus), *arguments],
            batch_format="pyarrow",
            batch_size=self.rows_per_call,  # Ray asks for one wherever there is a GPU.
            compute=compute,
            num_cpus=self.cpus,
            memory=_WORKER_BYTES,
            num_gpus=share if on_gpu else 0,
        )


def _packed(items: Iterable[object]) -> Any:
    """Arrow's text must be UTF-8, and a file's name need not be."""
    arrow = extra("pyarrow", "ray")
    return arrow.table({"pickle": arrow.array(map(pickle.dumps, items), arrow.binary())})


def _unpacked(table: Any) -> Iterator[Any]:
    return map(pickle.loads, table["pickle"].to_pylist())


class _Transcode:
    def __init__(self, make_worker: Callable[[], RayWorker]) -> None:
        self._worker = make_worker()

    def __call__(self, table: Any) -> Any:
        try:
            return _packed(self._worker.run(_unpacked(table)))
        except DeviceError as error:
            return _packed([DeviceError(f"on {socket.gethostname()}: {error}")])


def run_on_ray(
    plan: Callable[[], Iterator[Task | Result]], folder: OutputFolder, address: str, pool: Pool
) -> Generator[Result, None, None]:
    """`plan` runs in one task on this node, which alone need see the manifest. Its order settles the claims."""
    ray, data = extra("ray", "ray"), extra("ray.data", "ray")

    def read(_: object) -> Iterator[Any]:
        tasks = plan()
        try:
            while some := list(itertools.islice(tasks, _PLANNED_ROWS)):
                yield _packed(some)
        except (OSError, ValueError) as error:
            yield _packed([error])

    with ExitStack() as cleanup:
        if not ray.is_initialized():
            ray.init(address, logging_level=logging.ERROR)
            cleanup.callback(ray.shutdown)
            logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        start = data.range(1, override_num_blocks=1)
        start.context.target_max_block_size = _BLOCK_BYTES
        start.context.enable_progress_bars = False
        tasks = start.map_batches(read, batch_size=None, num_cpus=0, label_selector=on_this_node())
        try:
            for table in pool.map(tasks, _Transcode, folder).iter_batches(batch_size=None, batch_format="pyarrow"):
                for outcome in _unpacked(table):
                    if isinstance(outcome, Exception):  # Ours come among the rows, since Ray would reword them.
                        raise outcome
                    yield outcome
        except ray.exceptions.RayError as error:
            raise RuntimeError(f"the batch has stopped on Ray: {error}") from error
