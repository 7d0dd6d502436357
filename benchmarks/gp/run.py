"""Time derive.gp beside scikit-learn, GPy and GPyTorch, after checking that their values agree.

    python benchmarks/gp/run.py [exact] [laplace] [titsias] [variational] [million]

Times are CPU time on one thread: the best of several rounds, in which the contenders take turns.
Memory is the peak of derive.gp's allocations during one call. Exits with 1 if a target is missed.
"""

import argparse
import sys
import time
import tracemalloc

import numpy as np
import with_derive
import with_gpy
import with_gpytorch
import with_sklearn
from problem import make_problem
from threadpoolctl import threadpool_limits

PEERS = {"scikit-learn": with_sklearn, "GPy": with_gpy, "GPyTorch": with_gpytorch}
TASKS = {  # points, kernel variance, rounds, target for time / fastest peer, target in MB
    "exact": (2_000, 1.0, 5, 0.5, 64),
    "laplace": (1_500, 4.0, 5, 0.15, 64),
    "titsias": (50_000, 1.0, 5, 0.2, 48),
    "variational": (1_024, 1.0, 50, 0.5, 16),
}
AGREEMENT = 1e-5  # GPy adds jitter, and GPyTorch's quadrature has 20 nodes


def disagreement(ours, theirs):
    """The larger of the relative errors in the objective and in its gradient."""
    a, b = (np.hstack([np.ravel(part) for part in result]) for result in (ours, theirs))
    parts = [part for part in (slice(1), slice(1, None)) if a[part].size]
    return max(np.abs(a - b)[part].max() / np.abs(a[part]).max() for part in parts)


def best_times(calls, rounds):
    times = dict.fromkeys(calls, np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.process_time()
            call()
            times[name] = min(times[name], time.process_time() - start)
    return times


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def meets(label, value, target):
    print(f"  {label}: {value:.3g} (target {target}{'' if value <= target else ', MISSED'})")
    return value <= target


def compare(task):
    size, variance, rounds, ratio, megabytes = TASKS[task]
    problem = make_problem(size, variance)
    ours = getattr(with_derive, task)(problem)
    peers = {
        name: getattr(peer, task)(problem) for name, peer in PEERS.items() if hasattr(peer, task)
    }
    errors = {name: disagreement(ours(), call()) for name, call in peers.items()}
    if not all(error < AGREEMENT for error in errors.values()):
        sys.exit(f"{task}: the values disagree: {errors}")
    times = best_times({"derive": ours, **peers}, rounds)
    print(f"{task}, N = {size:,}")
    for name, seconds in times.items():
        note = f"  agrees to {errors[name]:.0e}" if name in errors else ""
        print(f"  {name:13}{1000 * seconds:8.1f} ms{note}")
    fast = meets("time / fastest peer", times["derive"] / min(map(times.get, peers)), ratio)
    return meets("extra MB", peak_megabytes(ours), megabytes) and fast


def scale_up():
    calls = {size: with_derive.titsias(make_problem(size)) for size in (50_000, 1_000_000)}
    times = best_times(calls, 3)
    print(f"titsias, N = 1,000,000\n  {'derive':13}{1000 * times[1_000_000]:8.1f} ms")
    linear = meets("time / time at 50,000", times[1_000_000] / times[50_000], 25)
    return meets("extra MB", peak_megabytes(calls[1_000_000]), 300) and linear


def main():
    names = [*TASKS, "million"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="*", help=f"any of {', '.join(names)}; all by default")
    chosen = parser.parse_args().tasks or names
    if unknown := set(chosen) - set(names):
        parser.error(f"no such task: {', '.join(sorted(unknown))}")
    with threadpool_limits(1):
        met = [scale_up() if task == "million" else compare(task) for task in chosen]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
