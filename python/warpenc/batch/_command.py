"""The command line of warpenc-batch."""

import argparse
import re
import signal
import sqlite3
import sys
import textwrap
from typing import Any

from warpenc import __version__
from warpenc.batch._capacity import Limits
from warpenc.batch._cluster import ROWS_PER_CALL
from warpenc.batch._console import Console
from warpenc.batch._plan import DEFAULT_NAME
from warpenc.batch._rows import message_of
from warpenc.batch._run import run
from warpenc.batch._settings import NAMES, SWITCHES

_DESCRIPTION = """Transcodes a whole dataset. Run it again to do what is missing or has changed.

  warpenc-batch videos/ -o small/ --scale -2x480
  warpenc-batch 'raw/**/*.mov' -o s3://bucket/mp4 --crf 20
  warpenc-batch clips.csv -o clips/ --address auto
"""
_FLAGS = {name: {"dct8x8": "8x8dct"}.get(name, name).replace("_", "-") for name in NAMES if name != "g"}
_SOME_FAILED, _BAD_USAGE, _STOPPED = 1, 2, 3


def _parser() -> argparse.ArgumentParser:
    flags = ", ".join(f"--{'[no-]' * (name in SWITCHES)}{flag}" for name, flag in _FLAGS.items())
    parser = argparse.ArgumentParser(
        "warpenc-batch",
        usage="%(prog)s INPUT -o FOLDER [OPTION...]",
        description=_DESCRIPTION,
        epilog=textwrap.fill(
            f"These are as in warpenc --help, and a manifest may have a column for each: {flags}",
            break_on_hyphens=False,
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "source",
        metavar="INPUT",
        nargs="+",
        help="a folder, a quoted pattern, or a manifest: .csv, .jsonl, .parquet",
    )
    add("-o", "--output", metavar="FOLDER", required=True, help="a path or s3://BUCKET/PREFIX, as INPUT may be")
    add("--results", metavar="FILE", help="the table, as .csv, .jsonl or .parquet (default: FOLDER/results.csv)")
    add("--name", metavar="FORM", help=f"of an output; {{name}} has the ending too (default: {DEFAULT_NAME})")
    add("--overwrite", action="store_true", help="replace files that were not made from the same input")
    add("--ignore-columns", metavar="LIST", type=lambda text: text.split(","), help="columns that are no settings")
    add("--device", metavar="LIST", help="as in cuda:0,1 or cpu (default: every GPU, or else the CPU)")
    add("--gpu-share", metavar="PART", type=float, help="of a GPU that a worker uses (default: 1)")
    add("--jobs", metavar="N", type=int, help="files that a worker transcodes at once")
    add("--cpu-decoders", metavar="N", type=int, help="how many of those are kept from NVDEC")
    add("--timeout", metavar="SECONDS", type=float, help=f"with no frame, a file has hung (default: {Limits.timeout})")
    add("--address", metavar="RAY", help="run on this Ray cluster, as in auto or HOST:6379")
    add("--workers", metavar="N", type=int, help="on Ray (default: as many as fill the GPUs, or one for each node)")
    add("--cpus", metavar="N", type=float, help="that Ray reserves for each worker (default: 0)")
    add("--rows-per-call", metavar="N", type=int, help=f"that Ray hands out at a time (default: {ROWS_PER_CALL})")
    add("-q", "--quiet", action="store_true", default=False, help="print only errors")
    add("--version", action="version", version=f"warpenc {__version__}")
    for name, flag in _FLAGS.items():
        if name in SWITCHES:
            add(f"--{flag}", dest=name, action=argparse.BooleanOptionalAction, help=argparse.SUPPRESS)
        else:
            add(f"--{flag}", dest=name, help=argparse.SUPPRESS)
        if name in ("deblock", "denoise", "scenecut"):
            add(f"--no-{flag}", dest=name, action="store_const", const="off", help=argparse.SUPPRESS)
    return parser


def _for_argparse(arguments: list[str]) -> list[str]:
    """It would take the value in `--scale -2x480` for an option, and the input for a strength after --denoise."""
    words: list[str] = []
    for word in arguments:
        if words and re.fullmatch(r"--[\w-]+", words[-1]) and re.match(r"-\d", word):
            words[-1] += f"={word}"
        elif words[-1:] == ["--denoise=on"] and re.fullmatch(r"\d+|on|off", word):
            words[-1] = f"--denoise={word}"
        else:
            words.append("--denoise=on" if word == "--denoise" else word)
    return words


def main() -> int:
    parser = _parser()
    options: dict[str, Any] = vars(parser.parse_args(_for_argparse(sys.argv[1:])))
    source, *more = options.pop("source")
    if more:
        parser.error(f"it takes one INPUT, and got '{more[0]}' too: put a pattern in quotes")
    console = Console(options.pop("quiet"))
    try:
        summary = run(source, on_result=console.result, on_notice=console.notice, progress=console.progress, **options)
    except KeyboardInterrupt:
        console.error("interrupted: the same command goes on from here")
        # Dying of the signal, not exiting, is what makes a shell stop its loop.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
        raise
    except (TypeError, ValueError, ImportError) as error:
        console.error(error)
        return _BAD_USAGE
    except (OSError, RuntimeError, sqlite3.Error) as error:
        console.error(message_of(error))
        return _STOPPED
    console.summary(summary)
    return _SOME_FAILED if summary.failed else 0
