"""The two publications that the catalogue covers, and the ways to cite a place in each."""

from dataclasses import dataclass

from derive import Source


@dataclass(frozen=True)
class Notes:
    """A publication with numbered equations, results and sections."""

    work: str

    def equation(self, number: int) -> Source:
        return Source(self.work, f"({number})")

    def lemma(self, label: str) -> Source:
        return Source(self.work, f"Lemma {label}")

    def theorem(self, label: str) -> Source:
        return Source(self.work, f"Theorem {label}")

    def corollary(self, label: str) -> Source:
        return Source(self.work, f"Corollary {label}")

    def proof(self, label: str, of: str = "Lemma") -> Source:
        """The proof of a lemma, or of another result: `proof("C.1", of="Theorem")`."""
        return Source(self.work, f"{of} {label}, proof")

    def section(self, label: str) -> Source:
        return Source(self.work, f"Section {label}")

    def appendix(self, label: str) -> Source:
        return Source(self.work, f"Appendix {label}")


@dataclass(frozen=True)
class Lecture:
    """A publication cited by the titles of its slides."""

    work: str

    def slide(self, title: str) -> Source:
        return Source(self.work, f"slide “{title}”")


# Karl Stratos, "The Gaussian Distribution from Scratch", October 2023.
STRATOS = Notes("Stratos (2023)")
# Volkan Cevher and Matthias Seeger, "Gaussian Distributions", lecture, 2011.
CEVHER_SEEGER = Lecture("Cevher and Seeger (2011)")
