"""The claims that a user's Python file states."""

from __future__ import annotations

import ast
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from derive.cli.common import Refusal
from derive.language.claims import Claim
from derive.language.lemmas import Chain
from derive.language.relations import Relation

_made: list[Claim] = []  # what the calls in the running file have returned


def read_script(path: Path, text: str) -> tuple[list[Claim], list[int]]:
    """Run the file. Gives the claims that it makes, and the lines of relations left outside one."""
    module = ModuleType("derive_claims")
    module.__file__ = str(path)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)
    _made.clear()
    bare = _run(module, text, str(path))
    values = [*_made, *vars(module).values(), *(value for value, _ in bare)]
    imported = {id(claim) for claim in _imported_claims()}
    found = {id(claim): claim for claim in claims_in(values)}
    own = (claim for key, claim in found.items() if key not in imported and not claim.topic)
    claims = sorted((replace(claim, file=str(path)) for claim in own), key=lambda c: c.line or 0)
    return claims, sorted({line for value, line in bare if isinstance(value, Relation | Chain)})


def claims_in(values: Iterable[object]) -> Iterator[Claim]:
    """The values that are claims, and the claims in those that are lists or dictionaries."""
    for value in values:
        listed = list(value.values()) if isinstance(value, dict) else value
        items = listed if isinstance(listed, list | tuple) else [listed]
        yield from (item for item in items if type(item) is Claim)


def _note(value: object) -> object:
    if type(value) is Claim:
        _made.append(value)
    return value


class _NoteCalls(ast.NodeTransformer):
    """So that no claim is passed over because its name was local, or was bound again."""

    def visit_Call(self, node: ast.Call) -> ast.Call:
        noted = ast.Call(ast.Name("__note__", ast.Load()), [node], [])
        self.generic_visit(node)
        return ast.copy_location(noted, node)


def _run(module: ModuleType, text: str, file: str) -> list[tuple[object, int]]:
    """The values of the bare expressions, as a prompt would echo them, with their lines."""
    bare: list[tuple[object, int]] = []
    echo = sys.displayhook
    sys.displayhook = lambda value: bare.append((value, sys._getframe(1).f_lineno))
    sys.modules[module.__name__] = module
    vars(module)["__note__"] = _note
    try:
        tree = ast.fix_missing_locations(_NoteCalls().visit(ast.parse(text, file)))
        code = compile(ast.Interactive(tree.body), file, "single", dont_inherit=True)
        with _output_aside():
            exec(code, vars(module))
    except SyntaxError as error:
        raise Refusal(f"{error.filename or file}:{error.lineno}: {error.msg}") from None
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        where = f"{file}:{lines[-1]}" if lines else file
        raise Refusal(f"{where}: {type(error).__name__}: {error}") from None
    finally:
        sys.displayhook = echo
        del sys.modules[module.__name__]  # so that its functions are pickled whole for workers
    return bare


@contextmanager
def _output_aside() -> Iterator[None]:
    """What the file prints, or a program that it starts, must not end up in the JSON."""
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(original, 1)
        os.close(original)


def _imported_claims() -> Iterator[Claim]:
    for module in list(sys.modules.values()):
        values = list(getattr(module, "__dict__", {}).values())
        yield from (value for value in values if type(value) is Claim)
