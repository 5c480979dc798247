"""Timing, peak memory and Markdown rows."""

import gc
import time
from collections.abc import Callable
from pathlib import Path


def best_ms(*calls: Callable[[], object], rounds: int = 5) -> list[float]:
    """The best time of each call, from `rounds` runs; more of quick ones, and two of those over 1.5 s.

    A call's runs follow one another: a virtual machine takes back memory that lies idle for a few seconds, and
    whoever touches it next pays thirty times the usual price.
    """
    best = []
    for call in calls:
        gc.collect()
        times: list[float] = []
        while len(times) < (2 if times and min(times) > 1.5 else rounds) or sum(times) < 0.3:
            start = time.perf_counter()
            result = call()
            times.append(time.perf_counter() - start)
            del result
        best.append(min(times) * 1000)
    return best


def peak_extra_mb(call: Callable[[], object]) -> float:
    """How far resident memory rises during the call. Linux only, and true only in a fresh process."""

    def status(key: str) -> float:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(key)) * 1024 / 1e6

    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    call()
    return status("VmHWM") - before


def row(*cells: object) -> None:
    shown = [(f"{c:,.0f}" if c >= 100 else f"{c:.3g}") if isinstance(c, float) else str(c) for c in cells]
    print("|", " | ".join(shown), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))
