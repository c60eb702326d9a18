"""A worker: one warm process for a device, and what is done when it dies."""

import itertools
import multiprocessing
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from warpenc import DeviceError
from warpenc.batch._child import Setup
from warpenc.batch._rows import Result, Task, failure

# Unlike multiprocessing, this does not run the user's main module again.
_START = "import sys; sys.path[:] = sys.argv[2:]; from warpenc.batch._child import main; main()"
# A process that has begun a system call on a dead mount cannot be killed.
_EXIT_SECONDS = 10


class _DiedError(Exception):
    """The process ended with the task in hand."""

    def __init__(self, cause: str, is_suspect: bool) -> None:
        super().__init__(cause)
        self.is_suspect = is_suspect


class _Process:
    def __init__(self, setup: Setup) -> None:
        self._device = setup.device
        self._scratch = Path(tempfile.mkdtemp(prefix="warpenc-batch-"))
        self._child, theirs = multiprocessing.Pipe()
        with theirs:
            # In a session of its own, it is spared Ctrl-C. It ends when our end of the pipe closes.
            command = [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
            )
        self._child.send((setup, self._scratch))
        self._tickets = itertools.count()
        self._lock, self._sending = threading.Lock(), threading.Lock()
        self._waiting: dict[int, Future[Result]] = {}
        self.has_ended = False
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def run(self, task: Task) -> Result:
        with self._lock:
            if self.has_ended:
                raise self._refusal
            ticket = next(self._tickets)
            future = self._waiting[ticket] = Future()
        with self._sending, suppress(OSError):  # The listener learns of the end too.
            self._child.send((ticket, task))
        return future.result()

    def close(self) -> None:
        self._process.kill()
        self._listener.join(_EXIT_SECONDS)

    def _listen(self) -> None:
        is_ready, busy, blamed = False, set[int](), dict[int | None, str]()
        with suppress(EOFError, OSError):
            while True:
                kind, ticket, value = self._child.recv()
                if kind == "ready":
                    is_ready = True
                elif kind == "blame":
                    blamed = value
                    self._process.kill()
                    break
                elif kind == "busy" and value:
                    busy.add(ticket)
                else:
                    busy.discard(ticket)
                    if kind == "result":
                        with self._lock:
                            self._waiting.pop(ticket).set_result(value)
        cause = self._cause_of_end()
        with self._sending:
            self._child.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
        with self._lock:
            self.has_ended = True
            no_start = DeviceError(f"cannot start a worker on {self._device}: {blamed.get(None, cause)}")
            self._refusal = _DiedError(cause, is_suspect=False) if is_ready else no_start
            suspects = blamed.keys() or busy or self._waiting.keys()
            for ticket, future in self._waiting.items():
                future.set_exception(
                    _DiedError(blamed.get(ticket, cause), ticket in suspects) if is_ready else no_start
                )

    def _cause_of_end(self) -> str:
        try:
            status = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "the decoder hung"
        return f"the decoder crashed ({signal.strsignal(-status) if status < 0 else f'exit status {status}'})"


class _Lane:
    """A process that is started again when it is needed."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._lock = threading.Lock()
        self._process: _Process | None = None
        self._is_closed = False

    def process(self) -> _Process:
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the worker has been closed")
            if self._process is None or self._process.has_ended:
                self._process = _Process(self._setup)
            return self._process

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self._process:
            self._process.close()


class Worker:
    """When its process dies, each task that was in a decoder is tried alone in a second one. Only a task that ends
    that one too has failed. The other tasks go on meanwhile, in a new first process."""

    def __init__(self, setup: Setup) -> None:
        self.tasks = setup.tasks
        """How many threads should call `run`."""
        self._shared, self._alone = _Lane(setup), _Lane(setup)
        self._turn = threading.Lock()
        self._shared.process()

    def run(self, task: Task) -> Result:
        """Raises DeviceError if no process can start."""
        with suppress(_DiedError):
            return self._run_in(self._shared, task)
        with self._turn:
            try:
                return self._run_in(self._alone, task)
            except _DiedError as error:
                return failure(task.row, task.input, error)

    @staticmethod
    def _run_in(lane: _Lane, task: Task) -> Result:
        while True:
            try:
                return lane.process().run(task)
            except _DiedError as error:
                if error.is_suspect:
                    raise

    def close(self) -> None:
        self._shared.close()
        self._alone.close()
