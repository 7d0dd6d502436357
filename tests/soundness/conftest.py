from collections import Counter, defaultdict


def pytest_terminal_summary(terminalreporter):
    """What became of the random statements, added up over the batches of each property."""
    totals, distinct = defaultdict(Counter), defaultdict(set)
    for report in terminalreporter.getreports("passed"):
        if "outcomes" in (recorded := dict(report.user_properties)):
            title = report.head_line.partition("[")[0].removeprefix("test_").replace("_", " ")
            totals[title].update(recorded["outcomes"])
            distinct[title].update(recorded["digests"])
    for title, counts in sorted(totals.items()):
        listed = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common())
        tried = f"{counts.total():,} statements ({len(distinct[title]):,} distinct)"
        terminalreporter.write_line(f"{title}: {tried}: {listed}")
