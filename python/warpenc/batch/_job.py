"""One task, from its input to a whole output, unless that is there already."""

import os
import uuid
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from warpenc.batch._downloads import Downloads
from warpenc.batch._records import OutputFolder, Record
from warpenc.batch._rows import Result, Task
from warpenc.batch._storage import is_remote, stamp_if_there, storage_of

Transcode = Callable[[Task, str, Path], dict[str, Any]]
"""From one local file to another. It gives the figures of a `Result`."""


class Jobs:
    def __init__(self, folder: OutputFolder, scratch: Path, transcode: Transcode) -> None:
        self._folder, self._scratch, self._transcode = folder, scratch, transcode
        self._downloads = Downloads(scratch)

    def do(self, task: Task) -> Result:
        folder, output = self._folder, f"{self._folder.location}/{task.name}"
        if not is_remote(output) and os.path.realpath(output) != output:
            raise ValueError(f"the output '{output}' leads through a link, which could leave the output folder")
        # Before it is read, so that a change during the work shows in the next run.
        source = storage_of(task.input).stamp(task.input)
        if old := stamp_if_there(output):
            record = folder.record_of(task.name)
            if record and record.input == task.input:
                if record.vouches_for(old, source, task.settings):
                    is_ours = record.run == folder.run  # Then its worker died before it could say so.
                    return Result(task.row, task.input, output, "done" if is_ours else "skipped", **record.figures)
            elif not folder.overwrite:
                origin = f"was made from '{record.input}'" if record else "exists, and no batch has a record of it"
                raise ValueError(f"'{output}' {origin}: give --overwrite to replace it")

        path = self._unfinished_path(task.name)
        try:
            with self._downloads.local_file(task.input, source) as file:
                figures = self._transcode(task, file, path)
            figures["bytes"] = path.stat().st_size
            replaces = list[object](old) if old else None
            folder.publish(
                path, Record(task.name, task.input, list(source), task.settings, figures, folder.run, replaces)
            )
        finally:
            path.unlink(missing_ok=True)
        return Result(task.row, task.input, output, "done", **figures)

    def _unfinished_path(self, name: str) -> Path:
        """It is the same in each run, so the next one takes away what a kill leaves."""
        own = self._folder.own_name(name) + PurePosixPath(name).suffix
        if is_remote(own):
            return self._scratch / f"{uuid.uuid4().hex}{PurePosixPath(name).suffix}"
        Path(own).parent.mkdir(parents=True, exist_ok=True)
        return Path(own)
