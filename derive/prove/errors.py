"""How an attempt at a proof gives up."""


class Unsupported(Exception):
    """The prover has no way forward, or has used up its allowance of work."""
