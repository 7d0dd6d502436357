"""What the prover reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Proof:
    """An account of a proof that the kernel accepted. Texts may hold $mathematics$."""

    method: str  # one sentence
    relations: tuple[str, ...] = ()  # LaTeX of the inverse relations and hypotheses used
    rules: tuple[str, ...] = ()  # keys of `derive.prove.rules.RULES`
    cited: tuple[str, ...] = ()  # ids of the earlier claims that it rests on
    lemmas: int = 0  # lines of the certificate that the kernel replayed
