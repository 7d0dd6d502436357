"""`derive audit`."""

from typing import Annotated

import typer

from derive.cli.common import Jobs, Json, Names, Refusal, Seed, Timeout, paced
from derive.verdicts.limits import DEFAULT_TIMEOUT

commands = typer.Typer()


@commands.command()
def audit(
    names: Names = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Try only N mutants, chosen by the seed.")
    ] = None,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Plant mistakes in the catalogue, and count how many are caught."""
    from derive.cli.selection import select
    from derive.report.machine import audit_json
    from derive.report.terminal import open_console, print_lines, print_verbatim
    from derive.report.terminal_catalogue import audit_lines
    from derive.verdicts.audit import audit as audit_claims

    claims = select(names)
    if all(claim.mistake for claim in claims):
        raise Refusal("nothing to audit: mistakes are planted only in true entries")
    with paced(jobs, timeout) as pace:
        result = audit_claims(claims, seed=seed, sample=sample, pace=pace)
    if json:
        print_verbatim(audit_json(result))
    else:
        print_lines(open_console(), audit_lines(result))
    raise typer.Exit(result.exit_status)
