"""The examples in the README and the docs."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def blocks(language):
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return [
        block for page in pages for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    ]


def program_of(line):
    """The last one of a pipeline. Variables that are set before it are passed over."""
    words = (word for word in shlex.split(line.split("|")[-1]) if "=" not in word)
    return Path(next(words, "")).name


def commands(program):
    """The lines of shell that run it, without their comments."""
    lines = (line.partition(" #")[0].strip() for block in blocks("sh") for line in block.splitlines())
    return list(dict.fromkeys(line for line in lines if program_of(line) == program))
