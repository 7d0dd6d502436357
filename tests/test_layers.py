"""Imports point downwards only, and the two judges are strangers."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import derive

PACKAGE = Path(derive.__file__).parent
JUDGED = {"language", "prove", "numeric", "verdicts"}
MAY_IMPORT = {
    "gp": set(),
    "language": set(),
    "prove": {"language"},
    "numeric": {"language"},
    "verdicts": JUDGED,
    "read": JUDGED,
    "report": JUDGED | {"read", "gp"},
    "teach": JUDGED | {"read", "report"},
}


def imports(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    found = list(imports(layer))
    assert found
    assert {name[1] for name in found if name[0] == "derive"} <= MAY_IMPORT[layer] | {
        layer,
        "version",
    }
    assert "identities" not in {name[0] for name in found}


def test_the_backend_needs_no_sympy():
    assert "sympy" not in {name[0] for name in imports("gp")}


def test_only_the_kernel_makes_a_proof():
    makers = {
        path.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Proof"
    }
    assert makers == {"kernel.py"}
