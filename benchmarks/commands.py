"""Wall time and memory of whole commands, each beside what it is measured against."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

DERIVE = str(Path(sys.executable).with_name("derive"))
SETTING = r"""<!-- derive: let A, B, F \in \mathbb{R}^{n \times n} -->
<!-- derive: let H \in \mathbb{R}^{m \times n} -->
<!-- derive: let P_0, Q \in \mathbb{S}^n_{++}; R \in \mathbb{S}^m_{++} -->
"""
IDENTITIES = (
    r"(A + # B)^{-1} = A^{-1} - # A^{-1} B (A + # B)^{-1}",
    r"\det(I + # A B) = \det(I + # B A)",
    r"\operatorname{tr}(# A B F) = # \operatorname{tr}(F A B)",
    r"(# Q^{-1} + H^\top R^{-1} H)^{-1} H^\top R^{-1} = Q H^\top (H Q H^\top + # R)^{-1}",
)
KALMAN_UPDATE = r"""
$$ M_{#} := F P_{@} F^\top + Q $$

$$ S_{#} := H M_{#} H^\top + R $$

$$ K_{#} := M_{#} H^\top S_{#}^{-1} $$

$$ P_{#} := (I - K_{#} H) M_{#} $$

$$ P_{#} = (I - K_{#} H) M_{#} (I - K_{#} H)^\top + K_{#} R K_{#}^\top $$
"""


def run(*command, repeats=1):
    """The best wall time in seconds, and the peak memory of any one process in MB."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        if status:
            sys.exit(f"{' '.join(command)} failed")
    return min(times), usage.ru_maxrss / 1024


def check(displays):
    with tempfile.TemporaryDirectory() as folder:
        document = Path(folder, "notes.md")
        document.write_text(SETTING + "".join(displays), encoding="utf-8")
        return np.median([run(DERIVE, "check", "--strict", str(document))[0] for _ in range(5)])


def distinct_claims(count):
    return (f"\n$$ {IDENTITIES[k % 4].replace('#', str(k + 2))} $$\n" for k in range(count))


def row(task, seconds, beside=""):
    print(f"| {task} | {seconds:.2f} s | {beside} |", flush=True)


def main():
    print("| task | time | beside |\n| --- | --- | --- |")
    sympy, _ = run(sys.executable, "-c", "import sympy", repeats=7)
    row('`python -c "import sympy"`', sympy)
    for arguments in (["--help"], ["verify", "woodbury"]):
        seconds, _ = run(DERIVE, *arguments, repeats=7)
        row(f"`derive {' '.join(arguments)}`", seconds, f"{seconds / sympy:.2f} × that import")
    short, long = check(distinct_claims(200)), check(distinct_claims(2000))
    row("a document of 200 claims", short)
    row("a document of 2,000 claims", long, f"{long / short:.1f} × as long")
    updates = (KALMAN_UPDATE.replace("#", str(k + 1)).replace("@", str(k)) for k in range(20))
    row("a chain of 20 Kalman updates", check(updates))
    # The runs alternate, so that a busy spell on the machine slows both kinds alike.
    pairs = [[run(DERIVE, "verify", "--jobs", jobs) for jobs in "12"] for _ in range(5)]
    (one, alone), (two, memory) = np.median(pairs, axis=0)
    row("the catalogue, one worker", one, f"{alone:.0f} MB")
    row("the catalogue, two workers", two, f"{one / two:.2f} × as fast; {memory:.0f} MB a process")


if __name__ == "__main__":
    main()
