"""On PYTHONPATH, this gives the batch's processes the faults that no real file is sure to have.

An input named crash* crashes its decoder, and one named lose* loses the GPU. With KILL_AT=N, the Nth file that a worker
renames is the last act of the worker and its parent. Each input that is transcoded is noted in TRANSCODED.
"""

import ctypes
import itertools
import os
import resource
import signal
import sys
import time
from pathlib import Path

if any("warpenc.batch._child" in word for word in sys.orig_argv):
    import warpenc

    real_transcode, real_replace, renames = warpenc.transcode, Path.replace, itertools.count(1)

    def transcode(source, output, **options):
        name = Path(source).name
        if source != "/dev/zero":
            with Path(os.environ["TRANSCODED"]).open("ab") as log:
                log.write(os.fsencode(name) + b"\n")
            time.sleep(float(os.environ.get("DELAY", 0)))
        if name.startswith("crash"):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            ctypes.string_at(0)
        if name.startswith("lose"):
            raise warpenc.DeviceError("the GPU is lost")
        return real_transcode(source, output, **options)

    def replace(path, target):
        real_replace(path, target)
        if next(renames) == int(os.environ.get("KILL_AT", 0)):
            os.kill(os.getppid(), signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)

    warpenc.transcode, Path.replace = transcode, replace
