"""Timing, peak memory and Markdown rows."""

import gc
import time
from collections.abc import Callable
from pathlib import Path


def best_ms(*calls: Callable[[], object], rounds: int = 5) -> list[float]:
    """The best time of each call. They take turns, so that noise falls on all alike; quick ones run more often."""
    best = [float("inf")] * len(calls)
    for turn in range(rounds):
        for at, call in enumerate(calls):
            if turn >= 2 and best[at] > 1.5:
                continue
            gc.collect()
            until = time.perf_counter() + 0.03
            while (start := time.perf_counter()) < until:
                result = call()
                best[at] = min(best[at], time.perf_counter() - start)
                del result
    return [seconds * 1000 for seconds in best]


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
