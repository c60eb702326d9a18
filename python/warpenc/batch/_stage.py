"""A stage for a user's own pipeline in Ray Data."""

from collections.abc import Callable, Collection
from typing import Any

from warpenc.batch._capacity import Limits
from warpenc.batch._claims import Claims
from warpenc.batch._cluster import ROWS_PER_CALL, Pool, RayWorker, on_this_node
from warpenc.batch._columns import Columns, Records
from warpenc.batch._plan import DEFAULT_NAME, Planner
from warpenc.batch._records import OutputFolder
from warpenc.batch._results import ARROW_TYPES, cells_of
from warpenc.batch._rows import Result, Task, failure
from warpenc.batch._settings import settings_of
from warpenc.batch._sources import Name
from warpenc.batch._storage import extra, locate_folder


class _SharedClaims:
    """Rows have no order here, and Ray may repeat them. So an owner is known by its input and settings."""

    def __init__(self) -> None:
        self._claims = Claims()

    def settle(self, tasks: list[Task | Result]) -> list[Task | Result]:
        return [self._settle(task) if isinstance(task, Task) else task for task in tasks]

    def _settle(self, task: Task) -> Task | Result:
        settings = "".join(f", {name} {value}" for name, value in sorted(task.settings.items()))
        refusal = self._claims.refusal(task.name, f"'{task.input}'{settings}")
        return failure(task.row, task.input, refusal) if refusal else task


class _Transcode:
    def __init__(self, make_worker: Callable[[], RayWorker], planner: Planner, claims: Any, ignored: list[str]) -> None:
        self._worker, self._planner, self._claims, self._ignored = make_worker(), planner, claims, ignored

    def __call__(self, table: Any) -> Any:
        columns = Columns(table.column_names, self._ignored)
        if columns.fault():
            raise ValueError(columns.fault())
        rows = map(Records(()).row_of, table.select(list(columns.places.values())).to_pylist())
        tasks = extra("ray", "ray").get(self._claims.settle.remote([self._planner.plan(0, row) for row in rows]))
        results = list(map(cells_of, self._worker.run(tasks)))
        for place, field in list(enumerate(Result._fields))[2:]:
            name, cells = f"result_{field}", [result[place] for result in results]
            table = table.drop_columns([name] * (name in table.column_names))
            table = table.append_column(name, extra("pyarrow", "ray").array(cells, ARROW_TYPES[field]))
        return table


def transcode_dataset(
    dataset: Any,
    output: Name,
    *,
    root: Name = ".",
    name: str = DEFAULT_NAME,
    overwrite: bool = False,
    ignore_columns: Collection[str] = (),
    device: str = "auto",
    gpu_share: float = 1,
    jobs: int | None = None,
    cpu_decoders: int | None = None,
    timeout: float = Limits.timeout,
    workers: int | None = None,
    cpus: float = 0,
    rows_per_call: int = ROWS_PER_CALL,
    **options: object,
) -> Any:
    """Adds the transcoding of each row to a `ray.data.Dataset` that has a manifest's columns.

    >>> transcode_dataset(ray.data.read_parquet("clips.parquet"), "s3://bucket/small", crf=20).write_parquet("results")

    The rows keep their columns, and get result_output, result_status and so on, as in `Result`. Relative inputs start
    from `root`, and the outputs mirror the folders below it. The other arguments are those of `run`.
    """
    pool = Pool(Limits(gpu_share, jobs, cpu_decoders, timeout), device, workers, cpus, rows_per_call)
    folder = OutputFolder(locate_folder(output), overwrite)
    planner = Planner(locate_folder(root), folder.location, name, settings_of(options))
    if folder.is_new():
        folder.mark()
    claims = extra("ray", "ray").remote(num_cpus=0, label_selector=on_this_node())(_SharedClaims).remote()
    return pool.map(dataset, _Transcode, folder, planner, claims, list(ignore_columns))
