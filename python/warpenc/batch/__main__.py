"""The warpenc-batch program, for `python -m warpenc.batch`."""

import sys

from warpenc.batch._command import main

if __name__ == "__main__":
    sys.exit(main())
