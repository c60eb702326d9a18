"""Gives each output to the first row that asks for it. The claims are kept on disk, so memory stays flat."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from warpenc.batch._manifest import Notice
from warpenc.batch._plan import Planner
from warpenc.batch._rows import Result, Task, failure, printable
from warpenc.batch._sources import Source


def scratch_database(schema: str) -> sqlite3.Connection:
    """Its file has no name, so nothing is left after a kill."""
    database = sqlite3.connect("", check_same_thread=False)
    database.executescript(f"PRAGMA journal_mode = OFF; {schema}")
    return database


class Claims:
    def __init__(self) -> None:
        self._database = scratch_database("CREATE TABLE claims (name BLOB PRIMARY KEY, owner TEXT) WITHOUT ROWID")

    def refusal(self, name: str, owner: str) -> str:
        """Empty if the output is this owner's, who may ask more than once."""
        key, owner = os.fsencode(name), printable(owner)
        if self._database.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", (key, owner)).rowcount:
            return ""
        [first] = self._database.execute("SELECT owner FROM claims WHERE name = ?", (key,)).fetchone()
        if first == owner:
            return ""
        return f"the output '{name}' is already that of {first}: give each its own, by a column 'output' or by --name"

    def close(self) -> None:
        self._database.close()


def plan_rows(source: Source, planner: Planner, notice: Notice) -> Iterator[Task | Result]:
    """A row that cannot be done comes as its result."""
    with closing(Claims()) as claims:
        for number, row in enumerate(source.rows(notice), 1):
            task = planner.plan(number, row)
            if isinstance(task, Task) and (refusal := claims.refusal(task.name, f"row {number}, '{task.input}'")):
                task = failure(number, task.input, refusal)
            yield task
