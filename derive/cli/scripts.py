"""The claims that a user's Python file states."""

from __future__ import annotations

import ast
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from derive.cli.common import Refusal
from derive.language.claims import Claim


def read_script(path: Path, text: str) -> list[Claim]:
    """Run the file. Its claims are those it names, lists or just states, not those it imports."""
    module = ModuleType("derive_claims")
    module.__file__ = str(path)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)
    stated = _run(module, text, str(path))
    imported = {id(claim) for claim in _imported_claims()}
    found = {id(claim): claim for claim in _claims_in([*vars(module).values(), *stated])}
    own = (claim for key, claim in found.items() if key not in imported and not claim.topic)
    return sorted((replace(claim, file=str(path)) for claim in own), key=lambda c: c.line or 0)


def _run(module: ModuleType, text: str, file: str) -> list[object]:
    """The values of the bare expressions, as a prompt would echo them.

    A `Lemma(...)` that is given no name must be checked too, not silently passed over.
    """
    stated: list[object] = []
    echo, sys.displayhook = sys.displayhook, stated.append
    sys.modules[module.__name__] = module
    try:
        code = compile(
            ast.Interactive(ast.parse(text, file).body), file, "single", dont_inherit=True
        )
        with redirect_stdout(sys.stderr):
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
    return stated


def _claims_in(values: Iterable[object]) -> Iterator[Claim]:
    for value in values:
        listed = list(value.values()) if isinstance(value, dict) else value
        items = listed if isinstance(listed, list | tuple) else [listed]
        yield from (item for item in items if isinstance(item, Claim))


def _imported_claims() -> Iterator[Claim]:
    for module in list(sys.modules.values()):
        values = list(getattr(module, "__dict__", {}).values())
        yield from (value for value in values if type(value) is Claim)
