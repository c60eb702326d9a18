"""The warpenc program, for `python -m warpenc` and for the command that the wheel installs."""

import os
import sys

from warpenc import _native


def main() -> int:
    return _native.run_program([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
