"""Teaching: handouts, step-by-step grading, and practice sheets."""
