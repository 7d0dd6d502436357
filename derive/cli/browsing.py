"""`derive list` and `derive show`."""

from typing import Annotated

import typer

from derive.cli.common import Json, Names

commands = typer.Typer()


@commands.command("list")
def list_entries(names: Names = None, json: Json = False) -> None:
    """List the catalogue's entries, by topic."""
    from derive.cli.selection import select
    from derive.report.machine import as_json
    from derive.report.terminal import open_console, print_lines, print_verbatim
    from derive.report.terminal_catalogue import listing

    claims = select(names)
    if json:
        rows = [{"id": claim.id, "topic": claim.topic, "title": claim.title} for claim in claims]
        print_verbatim(as_json(claims=rows))
    else:
        print_lines(open_console(), listing(claims))


@commands.command()
def show(
    name: Annotated[str, typer.Argument(metavar="ID", help="An entry, as `derive list` names it.")],
    latex: Annotated[bool, typer.Option("--latex", help="Print its steps as LaTeX.")] = False,
) -> None:
    """Show one entry: its symbols, assumptions and steps."""
    from derive.cli.selection import find
    from derive.language.printing import claim_latex
    from derive.report.terminal import open_console, print_lines, print_verbatim
    from derive.report.terminal_catalogue import entry

    claim, console = find(name), open_console()
    if latex:
        print_verbatim(claim_latex(claim))
    else:
        print_lines(console, entry(claim, min(console.width, 100)))
