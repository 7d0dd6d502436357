"""Verifies the catalogue under many seeds, and lists every step whose verdict depends on it."""

import argparse
import sys
from collections import defaultdict

import identities
from derive.verdicts.runner import run_claims


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    count = parser.parse_args().seeds
    claims, seen = identities.catalogue(), defaultdict(lambda: defaultdict(list))
    for seed in range(count):
        results = run_claims(claims, seed=seed)
        for result in results:
            for position, step in enumerate(result.steps, 1):
                seen[result.claim.id, position][step.verdict].append(seed)
        failed = [result.claim.id for result in results if result.failed(strict=True)]
        print(f"seed {seed}: {', '.join(failed) or 'none'} failed", flush=True)
    varying = {step: verdicts for step, verdicts in seen.items() if len(verdicts) > 1}
    for (name, position), verdicts in varying.items():
        print(f"{name}, step {position}: {dict(verdicts)}")
    print(f"{len(varying)} of {len(seen)} steps depend on the seed")
    sys.exit(bool(varying))


if __name__ == "__main__":
    main()
