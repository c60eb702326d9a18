"""The rows of a folder, a pattern, a manifest or a list. Each can be read more than once, in the same order."""

import fnmatch
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from warpenc.batch._columns import Records
from warpenc.batch._manifest import READERS, Notice
from warpenc.batch._rows import Row
from warpenc.batch._storage import folder_of, locate, locate_folder, stamp_if_there, storage_of, within

Name = str | os.PathLike[str]
Given = Name | Sequence[Name | Mapping[str, object]]

_VIDEO = re.compile(
    r"\.(h?26[45]|3g[2p]|asf|avi|divx|dv|f4v|flv|gif|hevc|ivf|m2ts?|m[24]v|mkv|mov|mp4|mpe?g|m?ts|mxf|nut|ogv|qt|rm|rmvb"
    r"|vob|webm|wmv|y4m)$",
    re.IGNORECASE,
)


def _suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


@dataclass(frozen=True)
class _Search:
    root: str
    parts: tuple[str, ...]
    """Of the pattern, from the root on."""
    avoided: str
    """The output folder."""

    def rows(self, notice: Notice) -> Iterator[Row]:
        if within(f"{self.root}/", self.avoided) is not None:
            raise ValueError(f"the inputs lie in the output folder '{self.avoided}': choose another for the outputs")
        return self._search(self.root, self._reach({0}))

    def _reach(self, places: set[int]) -> set[int]:
        """`places` are the parts that the next name may match. ** may also stand for no folder."""
        return places | {place + 1 for place in places if self.parts[place] == "**"}

    def _search(self, folder: str, places: set[int]) -> Iterator[Row]:
        try:
            entries = sorted(storage_of(folder).entries(folder))
        except OSError as error:
            if folder == self.root:
                raise
            yield Row({"input": folder}, f"cannot list the folder: {error.strerror or error}")
            return
        last = len(self.parts) - 1
        for entry in entries:
            name = entry.removesuffix("/")
            location = f"{folder.rstrip('/')}/{name}"
            matched = {place for place in places if self._matches(name, self.parts[place])}
            if name == entry:
                if last in matched and (_VIDEO.search(name) or not self.parts[last].endswith("*")):
                    yield Row({"input": location})
            elif matched - {last} and location != self.avoided:
                further = {place + (self.parts[place] != "**") for place in matched - {last}}
                yield from self._search(location, self._reach(further))

    @staticmethod
    def _matches(name: str, part: str) -> bool:
        return fnmatch.fnmatchcase(name, part) and (part.startswith(".") or not name.startswith("."))


@dataclass(frozen=True)
class Manifest:
    root: str
    location: str
    ignored: Collection[str]

    def rows(self, notice: Notice) -> Iterator[Row]:
        with storage_of(self.location).open(self.location) as file:
            try:
                yield from READERS[_suffix_of(self.location)](file, self.ignored, notice)
            except ValueError as error:
                raise ValueError(f"cannot read '{self.location}': {error}") from None


@dataclass(frozen=True)
class _List:
    root: str
    items: Sequence[Name | Mapping[str, object]]
    ignored: Collection[str]

    def rows(self, notice: Notice) -> Iterator[Row]:
        records = Records(self.ignored)
        return (records.row_of(item if isinstance(item, Mapping) else {"input": item}) for item in self.items)


Source = _Search | Manifest | _List
"""Relative names start from its `root`, and the outputs mirror the folders below that."""


def open_source(given: Given, output: str, ignored: Collection[str]) -> Source:
    if not isinstance(given, str | os.PathLike):
        return _List(locate_folder("."), list(given), ignored)
    name = os.fspath(given)
    location = locate(name)
    try:
        is_folder = storage_of(location).is_folder(location)
    except FileNotFoundError:
        is_folder = False
    if is_folder:
        return _Search(locate_folder(name), ("**", "*"), output)
    # A name that exists is only a name.
    if (wildcard := re.search(r"[*?[]", name)) and not stamp_if_there(location):
        start = name.rfind("/", 0, wildcard.start()) + 1
        pattern = re.sub(r"(^|/)\*\*(/\*\*)*$", r"\1**/*", name[start:].rstrip("/"))
        parts = re.sub(r"(\*\*/)+", "**/", pattern).split("/")
        return _Search(locate_folder(name[:start] or "."), tuple(filter(None, parts)), output)
    storage_of(location).stamp(location)
    if _suffix_of(name) in READERS:
        return Manifest(folder_of(location), location, ignored)
    if _VIDEO.search(name):
        return _List(folder_of(location), [location], ())
    raise ValueError(f"'{name}' is no folder, pattern or video, and a manifest's name ends in {', '.join(READERS)}")
