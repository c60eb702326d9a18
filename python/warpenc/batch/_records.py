"""What an output was made from, so that a later run can tell whether it is still good.

Each output has a record in the output folder's .warpenc-batch, under a hash of its name. A worker needs nothing else to
resume, so a row may be tried again on any machine. The record is written *before* the output gets its name. Wherever a
kill falls, there is thus no output of ours without a record, and no finished one is made again. A record alone proves
nothing: the output must be there with its size, and must not be the older file that it was about to replace.
"""

import hashlib
import json
import os
import uuid
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from warpenc.batch._plan import OWN_FOLDER
from warpenc.batch._rows import Settings
from warpenc.batch._storage import Stamp, read_if_there, storage_of

VERSION = 1


@dataclass(frozen=True)
class Record:
    output: str
    input: str
    input_stamp: list[object]
    settings: Settings
    figures: dict[str, Any]
    run: str
    replaces: list[object] | None = None
    version: int = VERSION

    def vouches_for(self, output: Stamp, source: Stamp, settings: Settings) -> bool:
        is_same_task = self.input_stamp == list(source) and self.settings == settings
        return is_same_task and output.size == self.figures["bytes"] and self.replaces != list(output)


def _check_version(version: object, location: str) -> None:
    if version != VERSION:
        raise ValueError(
            f"'{location}' has version {version} and this warpenc reads {VERSION}: upgrade it, or choose another folder"
        )


@dataclass(frozen=True)
class OutputFolder:
    location: str
    overwrite: bool
    """Whether files may be replaced that were not made from the same input."""
    run: str = field(default_factory=lambda: uuid.uuid4().hex)

    def is_new(self) -> bool:
        if (text := read_if_there(self._marker)) is not None:
            _check_version(json.loads(text)["version"], self._marker)
        return text is None

    def mark(self) -> None:
        """It also shows, before any work, that the folder can be written."""
        storage_of(self.location).write(self._marker, json.dumps({"version": VERSION}).encode())

    @property
    def _marker(self) -> str:
        return f"{self.location}/{OWN_FOLDER}/version.json"

    def own_name(self, name: str) -> str:
        """Of the files that we keep for an output, without their endings."""
        key = hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
        return f"{self.location}/{OWN_FOLDER}/{key[:2]}/{key}"

    def record_of(self, name: str) -> Record | None:
        location = f"{self.own_name(name)}.json"
        try:
            fields = json.loads(read_if_there(location) or b"")
        except ValueError:  # It is missing, or a power cut has torn it.
            return None
        _check_version(fields.get("version"), location)
        return Record(**fields)

    def publish(self, path: Path, record: Record) -> None:
        """Makes a finished local file the output."""
        self._write(record)
        storage_of(self.location).move_in(path, f"{self.location}/{record.output}")
        if record.replaces:  # A coarse clock may have given the new file the stamp of the old.
            self._write(replace(record, replaces=None))

    def _write(self, record: Record) -> None:
        storage_of(self.location).write(f"{self.own_name(record.output)}.json", json.dumps(asdict(record)).encode())
