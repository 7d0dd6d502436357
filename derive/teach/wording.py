"""What the feedback pages and the practice sheets have in common."""

from pathlib import Path

TEMPLATES = Path(__file__).parent / "templates"
# The mutator's kinds of edit, as a teacher would name them.
SLIPS = {
    "sign": "a wrong sign",
    "factor": "a wrong factor or power",
    "order": "factors in the wrong order",
    "transpose": "a missing or needless transpose",
    "inverse": "a missing or needless inverse",
    "sibling": "one symbol in place of another",
    "dropped": "a term or factor too many or too few",
}
