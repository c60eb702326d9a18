"""A whole batch, from its input to the table of results."""

import functools
import itertools
import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress

from warpenc.batch._capacity import Limits
from warpenc.batch._claims import plan_rows
from warpenc.batch._cluster import ROWS_PER_CALL, Pool, run_on_ray
from warpenc.batch._local import devices_of, run_locally
from warpenc.batch._plan import DEFAULT_NAME, Planner
from warpenc.batch._records import OutputFolder
from warpenc.batch._results import Results
from warpenc.batch._rows import Result
from warpenc.batch._settings import settings_of
from warpenc.batch._sources import Given, Manifest, Name, Source, open_source
from warpenc.batch._storage import locate, locate_folder, stamp_if_there
from warpenc.batch._tally import Summary, Tally

_REPORT_SECONDS = 0.5


def _ignore(_: object) -> None:
    """The callback of those who give none."""


def run(
    source: Given,
    output: Name,
    *,
    results: Name | None = None,
    name: str = DEFAULT_NAME,
    overwrite: bool = False,
    ignore_columns: Collection[str] = (),
    device: str = "auto",
    gpu_share: float = 1,
    jobs: int | None = None,
    cpu_decoders: int | None = None,
    timeout: float = Limits.timeout,
    address: str | None = None,
    workers: int | None = None,
    cpus: float = 0,
    rows_per_call: int = ROWS_PER_CALL,
    on_result: Callable[[Result], object] = _ignore,
    on_notice: Callable[[str], object] = _ignore,
    progress: Callable[[Summary], object] = _ignore,
    **options: object,
) -> Summary:
    """Transcodes every video that is missing from `output` or has changed. A bad file is one failed row, and no error.

    >>> run("videos/", "small/", scale=(-2, 480), crf=20).failed

    Args:
        source: A folder, a pattern or a manifest, local or on S3. Or a list of paths, or of rows as dictionaries.
        output: A folder, local or on S3.
        results: The table, as .csv, .jsonl or .parquet. The default is results.csv in `output`.
        name: Of each output whose row gives none, from {folder}, {stem}, {name} and {span}.
        overwrite: Replace files that were not made from the same input.
        ignore_columns: Those of the manifest that only look like settings, such as the source's "bitrate".
        device: As in "cuda:0,1" or "cpu", with a worker for each. The default is every GPU, or else the CPU.
        gpu_share: The part of a GPU's memory and decoders that a worker uses.
        jobs: Files that each worker transcodes at once.
        cpu_decoders: How many of those are kept from NVDEC.
        timeout: A decoder has hung when it has given no frame for so many seconds.
        address: Of a Ray cluster that this machine is a node of, or "auto". Without it, Ray is not needed.
        workers: On Ray. The default is as many as fill the GPUs, or one for each node if there are none.
        cpus: That Ray reserves for each worker. With 0, it reserves none and uses its share of the node's.
        rows_per_call: That Ray hands to a worker at a time.
        on_result: Gets each row as it ends, in the calling thread.
        on_notice: Is told which of the manifest's columns are read.
        progress: Is called twice a second, in another thread.
        options: Of `warpenc.transcode`, for the rows that do not have their own.

    Raises:
        TypeError, ValueError: An option or the manifest will not do.
        ImportError: S3, Parquet or Ray needs an extra that is not installed.
        DeviceError, OSError: As after Ctrl-C, the finished outputs stay, and another run goes on from there.
    """
    limits = Limits(gpu_share, jobs, cpu_decoders, timeout)
    folder = OutputFolder(locate_folder(output), overwrite)
    rows = open_source(source, folder.location, ignore_columns)
    planner = Planner(rows.root, folder.location, name, settings_of(options))
    table = locate(results) if results else f"{folder.location}/results.csv"
    if table == (rows.location if isinstance(rows, Manifest) else None):
        raise ValueError(f"the results would replace the manifest '{table}': give them another name")

    with ExitStack() as cleanup:
        kept = cleanup.enter_context(closing(Results(table)))
        tasks = plan_rows(rows, planner, on_notice)
        if (first := next(tasks, None)) is None:
            raise ValueError(f"found no video in '{source}'")
        if address is not None:
            plan = functools.partial(plan_rows, rows, planner, _ignore)
            outcomes = run_on_ray(plan, folder, address, Pool(limits, device, workers, cpus, rows_per_call))
        elif (workers, cpus, rows_per_call) != (None, 0, ROWS_PER_CALL):
            raise ValueError("workers, cpus and rows_per_call are for Ray: give its address too")
        else:
            outcomes = run_locally(itertools.chain([first], tasks), folder, devices_of(device), limits)
        if folder.is_new() and not results and not overwrite and stamp_if_there(table):
            raise ValueError(f"'{table}' exists, and no batch has written it: give --results or --overwrite")
        folder.mark()

        tally, has_ended = Tally(table), threading.Event()
        threading.Thread(target=_count, args=[rows, tally, has_ended], daemon=True).start()
        reporter = threading.Thread(target=_report, args=[tally, progress, has_ended], daemon=True)
        reporter.start()
        cleanup.callback(reporter.join)
        cleanup.callback(has_ended.set)
        for result in cleanup.enter_context(closing(outcomes)):
            if kept.add(result):
                tally.add(result)
                on_result(result)
        kept.write()
    summary = tally.summary()
    return summary._replace(total=summary.done + summary.skipped + summary.failed, seconds_left=0)


def _count(rows: Source, tally: Tally, has_ended: threading.Event) -> None:
    """In a reading of its own, so that the work need not wait for it."""
    with suppress(OSError, ValueError):  # The batch's reading will come to the same place.
        tally.total = sum(1 for _ in itertools.takewhile(lambda _: not has_ended.is_set(), rows.rows(_ignore)))


def _report(tally: Tally, progress: Callable[[Summary], object], has_ended: threading.Event) -> None:
    while not has_ended.wait(_REPORT_SECONDS):
        progress(tally.summary())
