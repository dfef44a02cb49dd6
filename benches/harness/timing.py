"""How a call or a program is timed."""

import contextlib
import math
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from subprocess import PIPE
from typing import Any, NamedTuple

import psutil
from testors import SearchStopped

_MOST_REPEATS = 5
_SECONDS_OF_REPEATS = 2.0
_TICK_SECONDS = 0.001


class Timed(NamedTuple):
    seconds: float
    answer: Any
    """None if it was cut off, and then `seconds` is a lower bound."""


def in_turns(
    *calls: Callable[[], Any],
    seconds: float = math.inf,
    clock: Callable[[], float] = time.perf_counter,
    may_be_cut_off: bool = False,
    kept: Callable[[Any], Any] = lambda answer: answer,
) -> list[Timed]:
    """The least time of each call in five rounds, or in fewer once they have taken `seconds` each.

    The calls take turns, so that a slow spell of the machine falls on them all. Where they
    `may_be_cut_off`, a round in which one gives None is the last. `kept` shrinks an answer.
    """
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(_MOST_REPEATS):
        # Freeing the last answers is not part of the next call.
        answers = []
        for call, own in zip(calls, times, strict=True):
            began = clock()
            answers.append(call())
            own.append(clock() - began)
            answers[-1] = kept(answers[-1])
        is_cut_off = may_be_cut_off and any(answer is None for answer in answers)
        if is_cut_off or sum(map(sum, times)) > seconds * len(calls):
            break
    return list(map(Timed, map(min, times), answers))


def best(call: Callable[[], Any], **options: Any) -> Timed:
    """`in_turns` of one call."""
    return in_turns(call, **options)[0]


class Timer(NamedTuple):
    cpu: bool
    """Whether to measure CPU time, and not the time that passes."""
    limit: float

    def clock(self) -> float:
        if not self.cpu:
            return time.perf_counter()
        import resource

        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def in_turns(self, *calls: Callable[[], Any], **options: Any) -> list[Timed]:
        """The best of up to five runs of each, or fewer once they have taken long enough."""
        return in_turns(
            *calls, seconds=_SECONDS_OF_REPEATS, clock=self.clock, may_be_cut_off=True, **options
        )

    def best(self, call: Callable[[], Any]) -> Timed:
        return self.in_turns(call)[0]

    def limited(self, call: Callable[..., Any]) -> Any:
        """What a call that takes `time_limit` gives, or None if it is cut off."""
        try:
            return call(time_limit=self.limit)
        except SearchStopped:
            return None

    def search(self, call: Callable[..., Any]) -> Timed:
        return self.best(lambda: self.limited(call))

    def program(self, command: Sequence[object], limit: float = math.inf) -> Timed:
        """`best` of a whole process. Its answer is what it printed: stdout, then stderr."""
        return self.best(lambda: self._run([str(word) for word in command], min(limit, self.limit)))

    def python(self, *arguments: object) -> Timed:
        return self.program([sys.executable, *arguments])

    def _run(self, command: list[str], limit: float) -> str | None:
        ended, was_cut_off = threading.Event(), threading.Event()

        # Not `timeout=`, which polls for the end and so adds to the time.
        def cut_off() -> None:
            left = limit
            while not ended.wait(left):
                with contextlib.suppress(psutil.Error):
                    left = (
                        limit - sum(psutil.Process(process.pid).cpu_times()[:2]) if self.cpu else 0
                    )
                if left < _TICK_SECONDS:
                    was_cut_off.set()
                    process.kill()
                    return

        with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as process:
            threading.Thread(target=cut_off).start()
            try:
                out, err = process.communicate()
            finally:
                ended.set()
                process.kill()
        if process.returncode and not was_cut_off.is_set():
            raise ChildProcessError(f"{command[0]} gave status {process.returncode}: {err[-300:]}")
        return None if process.returncode else out + err
