"""LaTeX for expressions, as they were written, with brackets only where they are needed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from derive.language import algebra as a
from derive.language import calculus as c
from derive.language import probability as p
from derive.language import symbols as s
from derive.language.node import ONE, Node, Size
from derive.language.operators import lift
from derive.language.relations import RELATIONS, Relation

if TYPE_CHECKING:
    from derive.language.claims import Claim

# How tightly an expression binds. An OPERATOR, such as a sum, reaches to the end of its term.
SUM, OPERATOR, PRODUCT, POWER, ATOM = range(5)
_CONSTANTS = {"pi": r"\pi", "e": "e", "infinity": r"\infty"}
_TALL = (r"\frac", r"\begin", r"\sum", r"\prod", r"\int", r"\binom")


def latex(node: Node) -> str:
    return _print(node)[0]


def size_latex(size: Size) -> str:
    return latex(lift(size))


def relation_latex(relation: Relation) -> str:
    """The relation's symbol alone."""
    return RELATIONS[relation.symbol]


def claim_latex(claim: Claim) -> str:
    """The claim's steps as one aligned display."""
    rows = [
        f"{'' if step.continues else _law_or_variable(step.relation.left)} "
        f"&{relation_latex(step.relation)} {latex(step.relation.right)}"
        for step in claim.steps
        if step.relation is not None
    ]
    return r"\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}"


def bracket(text: str, opening: str = "(", closing: str = ")") -> str:
    if any(command in text for command in _TALL):
        return rf"\left{opening} {text} \right{closing}"
    space = " " if opening[-1].isalpha() else ""
    return f"{opening}{space}{text}{closing}"


def operand_latex(node: Node, binding: int) -> str:
    text, own = _print(node)
    return text if own >= binding else bracket(text)


def _listed(nodes: Iterable[Node]) -> str:
    return ", ".join(map(latex, nodes))


def _call(name: str, *arguments: Node, given: tuple[Node, ...] = ()) -> tuple[str, int]:
    return name + bracket(_listed(arguments) + _given(given)), ATOM


def _given(conditions: tuple[Node, ...]) -> str:
    return rf" \mid {_listed(conditions)}" if conditions else ""


def _superscript(base: Node, script: str) -> tuple[str, int]:
    text = operand_latex(base, ATOM)
    if "^" in getattr(base, "name", "") or (isinstance(base, s.Variable) and "'" in base.name):
        text = text if getattr(base, "arguments", ()) else bracket(text)
    return f"{text}^{{{script}}}", POWER


def _subscript(base: Node, script: str) -> tuple[str, int]:
    text = operand_latex(base, ATOM)
    return f"{bracket(text) if '_' in text and text[-1] != ')' else text}_{{{script}}}", ATOM


def _sum(terms: tuple[Node, ...]) -> str:
    pieces = [operand_latex(terms[0], SUM if isinstance(terms[0], a.Neg) else OPERATOR)]
    for term in terms[1:]:
        sign, magnitude = ("-", term.operand) if isinstance(term, a.Neg) else ("+", term)
        pieces.append(f"{sign} {operand_latex(magnitude, OPERATOR)}")
    return " ".join(pieces)


def _product(factors: tuple[Node, ...]) -> tuple[str, int]:
    text = ""
    for i, factor in enumerate(factors, 1):
        binding = POWER if isinstance(factor, a.Mul) else OPERATOR if i == len(factors) else PRODUCT
        piece = operand_latex(factor, binding)
        numeral = piece[0].isdigit() or (text[-1:].isdigit() and piece.startswith(r"\frac"))
        after_call = text.endswith((")", "]")) and piece[0] != "("
        text += (r" \cdot " if numeral else r" \, " if after_call else " ") * bool(text) + piece
    return text, OPERATOR if _print(factors[-1])[1] == OPERATOR else PRODUCT


def _apply(function: str, arguments: tuple[Node, ...]) -> tuple[str, int]:
    match function, arguments:
        case "sqrt", (operand,):
            return rf"\sqrt{{{latex(operand)}}}", POWER
        case "abs", (operand,):
            return bracket(latex(operand), r"\lvert", r"\rvert"), ATOM
        case "factorial", (operand,):
            return operand_latex(operand, ATOM) + "!", POWER
        case "binomial", (top, bottom):
            return rf"\binom{{{latex(top)}}}{{{latex(bottom)}}}", ATOM
        case "log", (a.Determinant() | p.Density() as operand,):
            return rf"\log {latex(operand)}", PRODUCT
    return _call(a.FUNCTIONS[function], *arguments)


def _derivative(node: c.Derivative) -> str:
    order = "" if node.order == 1 else f"^{{{node.order}}}"
    name, body = node.variable.name, operand_latex(node.body, ATOM)
    if node.variable.columns != ONE:
        return rf"\frac{{\partial}}{{\partial {name}}} {body}"
    if node.variable.rows != ONE:
        return rf"\nabla{order}_{{{name}}} {body}"
    name = f"{{{name}}}" if order and "^" in name else name
    return rf"\frac{{\partial{order}}}{{\partial {name}{order}}} {body}"


def _integral(node: c.Integral) -> str:
    limits = f"_{{{latex(node.lower)}}}^{{{latex(node.upper)}}}"
    if node.variable.rows != ONE:
        whole = node.lower is a.Neg(s.INFINITY) and node.upper is s.INFINITY
        side = r"\mathbb{R}" if whole else f"[{latex(node.lower)}, {latex(node.upper)}]"
        limits = f"_{{{side}^{{{size_latex(node.variable.rows)}}}}}"
    return rf"\int{limits} {operand_latex(node.body, OPERATOR)} \, d{node.variable.name}"


def interval_latex(interval: s.Interval) -> str:
    lower, upper = interval.lower, interval.upper
    if lower is None and upper is None:
        return r"\mathbb{R}"
    opening = "(" if lower is None or interval.lower_open else "["
    closing = ")" if upper is None or interval.upper_open else "]"
    ends = (a.Neg(s.INFINITY) if lower is None else lower, s.INFINITY if upper is None else upper)
    return f"{opening}{_listed(ends)}{closing}"


def _print(node: Node) -> tuple[str, int]:
    return _leaf(node) or _algebra(node) or _calculus(node) or _probability(node)


def _leaf(node: Node) -> tuple[str, int] | None:
    match node:
        case s.Number(value, text):
            sign, binding = (
                ("-", SUM) if value < 0 else ("", ATOM if text or value.q == 1 else POWER)
            )
            digits = str(abs(value.p)) if value.q == 1 else rf"\frac{{{abs(value.p)}}}{{{value.q}}}"
            return text or sign + digits, binding
        case s.Constant(name):
            return _CONSTANTS[name], ATOM
        case s.Named(name, _, arguments) if arguments:
            return _call(name, *arguments)
        case s.Variable() | s.Dimension() | s.Index() | s.Named() | s.AnyFunction() | p.Random():
            return node.name, ATOM
        case s.Interval():
            return interval_latex(node), ATOM
        case s.Call(function, arguments, inverted):
            return _call(function.name + "^{-1}" * inverted, *arguments)
        case s.Computed(name, _, arguments):
            return _call(name, *arguments)
        case Relation(left, _, right):
            shown = left.body if isinstance(left, p.LawOf) else left
            given = _given(left.given) if isinstance(left, p.LawOf) else ""
            return f"{latex(shown)}{given} {relation_latex(node)} {latex(right)}", SUM
    return None


def _algebra(node: Node) -> tuple[str, int] | None:
    match node:
        case a.Add(terms):
            return _sum(terms), SUM
        case a.Neg(operand):
            return "-" + operand_latex(operand, OPERATOR), SUM
        case a.Mul(factors):
            return _product(factors)
        case a.Quotient(numerator, denominator):
            return rf"\frac{{{latex(numerator)}}}{{{latex(denominator)}}}", POWER
        case a.Power(base, s.Number(value, "")) if value.q > 1:
            return _superscript(base, f"{value.p}/{value.q}")
        case a.Power(base, exponent):
            return _superscript(base, latex(exponent))
        case a.Transpose(a.Inverse(operand)):
            return _superscript(operand, r"-\top")
        case a.Transpose(operand):
            return _superscript(operand, r"\top")
        case a.Inverse(operand):
            return _superscript(operand, "-1")
        case a.Trace(operand):
            return _call(r"\operatorname{tr}", operand)
        case a.Determinant(a.Block() as operand):
            return rf"\det {latex(operand)}", PRODUCT
        case a.Determinant(operand):
            return _call(r"\det", operand)
        case a.Diag(operand) | a.Vec(operand):
            return _call(rf"\operatorname{{{type(node).__name__.lower()}}}", operand)
        case a.Identity(size, shown):
            return f"I_{{{size_latex(size)}}}" if shown else "I", ATOM
        case a.Zero():
            return "0", ATOM
        case a.Ones(size):
            return rf"\mathbf{{1}}_{{{size_latex(size)}}}", ATOM
        case a.Block(rows):
            cells = r" \\ ".join(" & ".join(map(latex, row)) for row in rows)
            return rf"\begin{{bmatrix}} {cells} \end{{bmatrix}}", ATOM
        case a.Part(operand, _, widths, row, column):
            place = f"{row + 1}" + f",{column + 1}" * (len(widths) > 1)
            return f"{bracket(latex(operand), '[', ']')}_{{{place}}}", POWER
        case a.Entry(operand, row, column):
            return _subscript(operand, _listed(node.children[1:]))
        case a.Member(family, index):
            return _subscript(family, latex(index))
        case a.Table(body, row, _, column, columns):
            indices = _listed((row,) if columns == ONE else (row, column))
            return f"{bracket(latex(body), '[', ']')}_{{{indices}}}", POWER
        case a.Hadamard(left, right) | a.Kronecker(left, right):
            sign = r"\odot" if isinstance(node, a.Hadamard) else r"\otimes"
            return f"{operand_latex(left, POWER)} {sign} {operand_latex(right, POWER)}", SUM
        case a.Norm(operand, order):
            mark = "" if not order else r"_{\infty}" if order == "inf" else f"_{{{order}}}"
            return bracket(latex(operand), r"\lVert", r"\rVert") + mark, ATOM
        case a.Inner():
            return bracket(_listed(node.children), r"\langle", r"\rangle"), ATOM
        case a.Apply(function, arguments):
            return _apply(function, arguments)
    return None


def _calculus(node: Node) -> tuple[str, int] | None:
    match node:
        case c.Derivative():
            return _derivative(node), OPERATOR
        case c.At(body, variable, value):
            return rf"\left. {latex(body)} \right|_{{{variable.name} = {latex(value)}}}", PRODUCT
        case c.Integral():
            return _integral(node), OPERATOR
        case c.Sum(body, index, lower, upper) | c.Product(body, index, lower, upper):
            sign = r"\sum" if isinstance(node, c.Sum) else r"\prod"
            limits = f"_{{{index.name}={latex(lower)}}}^{{{latex(upper)}}}"
            return f"{sign}{limits} {operand_latex(body, OPERATOR)}", OPERATOR
        case c.Extremum(sense, body, variable):
            within = "" if variable.interval is s.REALS else rf" \in {latex(variable.interval)}"
            return (
                rf"\{sense}_{{{variable.name}{within}}} {operand_latex(body, OPERATOR)}",
                OPERATOR,
            )
        case c.Limit(body, variable, point):
            approach = rf"{variable.name} \to {latex(point)}"
            return rf"\lim_{{{approach}}} {operand_latex(body, OPERATOR)}", OPERATOR
    return None


def _law_or_variable(law: Node) -> str:
    return latex(law.body) + _given(law.given) if isinstance(law, p.LawOf) else latex(law)


def _stacked(node: Node) -> tuple[Node, ...]:
    """The parts of a column of blocks, which a joint density lists with commas."""
    is_column = isinstance(node, a.Block) and all(len(row) == 1 for row in node.rows)
    return node.children if is_column else ()


def _probability(node: Node) -> tuple[str, int]:
    match node:
        case p.Normal():
            return _call(r"\mathcal{N}", *node.children)
        case p.Standard(family, parameters):
            name = p.FAMILIES[family][0]
            return _call(name, *parameters) if parameters else (name, ATOM)
        case p.AnyLaw(name):
            return name, ATOM
        case p.SubGaussian(_, factor):
            return _call(r"\mathcal{G}", factor)
        case p.Weighted(weight, variable):
            return bracket(rf"p({variable.name}) \propto {latex(weight)}", "[", "]"), ATOM
        case p.LawOf(body, given) if _stacked(body):
            return f"p_{{{_listed(_stacked(body))}{_given(given)}}}", ATOM
        case p.LawOf():
            return f"p_{{{_law_or_variable(node)}}}", ATOM
        case p.Density(p.Normal(mean, covariance), point):
            return _call(r"\mathcal{N}", point, given=(mean, covariance))
        case p.Density(p.LawOf(body) as law, point) if _stacked(body) and _stacked(point):
            return _call(latex(law), *_stacked(point))
        case p.Density(law, point):
            return _call(latex(law), point)
        case p.Expectation(body, given, over):
            laws = ", ".join(rf"{variable.name} \sim {latex(variable.law)}" for variable in over)
            sign = r"\mathbb{E}" + f"_{{{laws}}}" * bool(over)
            return sign + bracket(latex(body) + _given(given), "[", "]"), ATOM
        case p.Covariance(left, None, given):
            return _call(r"\operatorname{Var}", left, given=given)
        case p.Covariance(left, Node() as right, given):
            return _call(r"\operatorname{Cov}", left, right, given=given)
        case p.Probability(events, given):
            return _call(r"\Pr", *events, given=given)
        case p.Indicator(events):
            return r"\mathbf{1}" + bracket(_listed(events), "[", "]"), ATOM
        case p.Entropy(law, None):
            return "H" + bracket(_law_or_variable(law)), ATOM
        case p.Entropy():
            return _call("H", *node.children)
        case p.Divergence(law, other):
            return r"\mathrm{KL}" + bracket(rf"{latex(law)} \,\|\, {latex(other)}"), ATOM
        case p.Information():
            return "I" + bracket("; ".join(map(latex, node.children))), ATOM
    raise TypeError(f"no notation for {type(node).__name__}")
