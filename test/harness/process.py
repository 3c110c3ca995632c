# SPDX-License-Identifier: BSD-3-Clause
"""Processes with a time limit, which do not outlive their test."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

Word = str | int | Path
DEFAULT_LIMIT_S = 60.0


def wait_until(condition: Callable[[], object], what: str, limit_s: float = 20) -> None:
    deadline = time.monotonic() + limit_s
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail(f"waited {limit_s} s in vain for {what}")
        time.sleep(0.005)


class Process:
    """Runs in a process group of its own. Output goes to files, so it never blocks."""

    def __init__(self, command: Sequence[Word], log: Path, limit_s: float = DEFAULT_LIMIT_S,
                 env: Mapping[str, str] | None = None, cwd: Path | None = None) -> None:
        self.command = [str(word) for word in command]
        self._logs = log.with_suffix(".out"), log.with_suffix(".err")
        self._limit_s = limit_s
        self._deadline = time.monotonic() + limit_s
        ambient = {name: value for name, value in os.environ.items()
                   if name not in ("UROCE_DEVICE", "UROCE_EAL")}
        with self._logs[0].open("wb") as stdout, self._logs[1].open("wb") as stderr:
            # If pytest itself is killed, the kernel ends the process. It stays in our session,
            # since Linux shares the CPU among sessions first, and heeds priorities only within one.
            self._child = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *self.command], stdin=subprocess.PIPE,
                stdout=stdout, stderr=stderr, bufsize=0, env={**ambient, **(env or {})}, cwd=cwd,
                process_group=0)
        self.pid = self._child.pid

    @property
    def stdout(self) -> str:
        return self._logs[0].read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self._logs[1].read_text(errors="replace")

    @property
    def status(self) -> int | None:
        """None while it runs; minus the signal if one ended it."""
        return self._child.poll()

    def __str__(self) -> str:
        return (f"$ {shlex.join(self.command)}\n{self.stdout[-4000:]}{self.stderr[-4000:]}"
                f"[status {self.status}]")

    def write(self, text: str) -> None:
        assert self._child.stdin
        self._child.stdin.write(text.encode())

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        """Fails if the process ends, or its time does, before the condition holds."""
        while True:
            over = self.status is not None or time.monotonic() > self._deadline
            if condition():
                return
            if over:
                pytest.fail(f"waited in vain for {what}\n{self}")
            time.sleep(0.005)

    def wait_for_output(self, text: str) -> None:
        self.wait_for(lambda: text in self.stdout + self.stderr, repr(text))

    def wait_for_listener(self, port: int) -> None:
        """Waits for a TCP listener in the process's network namespace, without connecting."""
        def listening() -> bool:
            with contextlib.suppress(OSError):
                # Until it has entered that, its tables show the machine's own listeners.
                if os.path.samefile(f"/proc/{self.pid}/ns/net", "/proc/self/ns/net"):
                    return False
                for table in Path(f"/proc/{self.pid}/net").glob("tcp*"):
                    rows = [line.split() for line in table.read_text().splitlines()]
                    if any(row[1].endswith(f":{port:04X}") and row[3] == "0A" for row in rows):
                        return True
            return False
        self.wait_for(listening, f"a listener on TCP port {port}")

    def wait(self) -> int:
        """Ends its input and returns its status. Fails the test past the time limit."""
        assert self._child.stdin
        self._child.stdin.close()
        try:
            return self._child.wait(max(0, self._deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            self.kill()
        pytest.fail(f"still running after {self._limit_s} s\n{self}")

    def finish(self) -> str:
        """Waits for success, and returns the standard output."""
        if self.wait():
            pytest.fail(str(self))
        return self.stdout

    def send_signal(self, number: int) -> None:
        """SIGSTOP has taken effect on return. One thread takes it, and until then the rest run."""
        self._child.send_signal(number)
        if number == signal.SIGSTOP:
            self.wait_for(self._is_stopped, "all its threads to stop")

    def _is_stopped(self) -> bool:
        return self.status is None and bool(
            os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT))

    def kill(self) -> None:
        """Ends the whole group, unless its leader has been reaped and the id may be another's."""
        if self._child.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
        assert self._child.stdin
        self._child.stdin.close()
        self._child.wait()


def finish_both(ours: Any, theirs: Any) -> None:
    """A failure shows both, since the one that hangs is seldom the one that knows why."""
    with contextlib.suppress(pytest.fail.Exception):
        if not ours.wait() and not theirs.wait():
            return
    pytest.fail(f"one of these failed, or ran out of time\n{ours}\n{theirs}")


class Host:
    """Somewhere to run commands: this machine, or with a prefix one of its namespaces."""

    def __init__(self, logs: Path, prefix: Sequence[Word] = ()) -> None:
        logs.mkdir()
        self._logs = logs
        self._prefix = prefix
        self._started: list[Process] = []

    def start(self, *command: Word, **options: Any) -> Process:
        """The options are those of Process: limit_s, env and cwd."""
        log = self._logs / str(len(self._started))
        self._started.append(Process([*self._prefix, *command], log, **options))
        return self._started[-1]

    def attempt(self, *command: Word, **options: Any) -> Process:
        """Runs a command to its end, whatever its status."""
        process = self.start(*command, **options)
        process.wait()
        return process

    def run(self, *command: Word, **options: Any) -> str:
        """Runs a command that must succeed, and returns its standard output."""
        return self.start(*command, **options).finish()

    def close(self) -> None:
        for process in self._started:
            process.kill()
