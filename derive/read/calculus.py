"""Operators that bind a variable: derivatives, integrals, sums, products, extrema and limits."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from derive.language import algebra as a
from derive.language import calculus as c
from derive.language import symbols as s
from derive.language.node import ONE, SCALAR, Node
from derive.language.traverse import free_symbols, substitute, walk

from . import functions, indexing, sets
from .context import Context, Run, shape_of
from .errors import Undeclared, Unreadable
from .names import TRANSPOSES, Name, as_name, name_of
from .scope import Function
from .syntax import Factor, Fraction, Group, Sum, Term, bracketed, parse, product
from .tokens import Token, latex, split
from .values import at_values, is_random_name, value_of

DIFFERENTIALS = ("d", r"\mathrm{d}", r"\partial")
INTEGRALS = {r"\int": 1, r"\iint": 2, r"\iiint": 3}
EXTREMA = {
    r"\mathrm{sup}": "sup",
    r"\mathrm{max}": "sup",
    r"\mathrm{inf}": "inf",
    r"\mathrm{min}": "inf",
}
SIGNS = {*INTEGRALS, r"\sum", r"\prod", r"\nabla", r"\partial", r"\mathrm{lim}", *EXTREMA}
WHOLE_LINE = (a.Neg(s.INFINITY), s.INFINITY)


def operator(context: Context, factor: Factor, run: Run) -> Node:
    scripts = {script.kind: script.inner for script in factor.scripts}
    below, above = scripts.get("SUB", ()), scripts.get("SUP", ())
    if factor.name in (r"\nabla", r"\partial"):
        return _gradient(context, below, _order(above), run)
    if factor.name in INTEGRALS:
        return _integral(context, INTEGRALS[factor.name], below, above, run)
    if factor.name in (r"\sum", r"\prod"):
        return _series(context, c.Sum if factor.name == r"\sum" else c.Product, below, above, run)
    if factor.name in EXTREMA:
        variable = _ranging(context, below)
        return c.Extremum(EXTREMA[factor.name], over(context, variable, run), variable)
    return _limit(context, below, run)


def over(context: Context, variable: Node, run: Run) -> Node:
    """The rest of the term, with a bound variable that also binds within defined names."""
    return binding(context, variable, lambda: context.product(run))


def binding(context: Context, variable: Node, read: Callable[[], Node]) -> Node:
    outer = context.peek(variable.name)
    if isinstance(outer, Node) and is_random_name(outer) and isinstance(variable, s.Variable):
        if shape_of(outer) == shape_of(variable):
            return substitute(at_values(read(), {outer: variable}), {value_of(outer): variable})
    with context.binding({variable.name: variable}):
        body = read()
    captures = isinstance(outer, s.Variable) and shape_of(outer) == shape_of(variable)
    if captures and outer is not variable and outer in free_symbols(body):
        assert isinstance(outer, Node)
        return substitute(body, {outer: variable})
    return body


# Derivatives


def is_derivative(factor: Factor) -> bool:
    if not isinstance(factor.atom, Fraction):
        return False
    above, below = factor.atom.numerator.factors, factor.atom.denominator.factors
    first = factor.atom.numerator.terms[0].factors[0]
    begins = bool(above or first.name == r"\partial") and first.name in DIFFERENTIALS
    return begins and len(below) >= 2 and below[0].name == first.name and not below[0].scripts


def _order(tokens: Sequence[Token]) -> int:
    text = latex(tokens) or "1"
    if text not in tuple("123456789"):
        raise Unreadable(f"the order {text} of a derivative is not a number from 1 to 9")
    return int(text)


def fraction_derivative(context: Context, factor: Factor, run: Run) -> Node:
    assert isinstance(factor.atom, Fraction)
    first, *other_terms = factor.atom.numerator.terms
    sign, *rest = first.factors
    order = _order(sign.scripts[0].inner if sign.scripts else ())
    below = factor.atom.denominator.factors
    if len(below) % 2 or any(mark.name != sign.name for mark in below[::2]):
        raise Unreadable("the denominator of this derivative is not a list of variables")
    if rest and isinstance(context.peek(sign.name), s.Variable):
        context.doubts.append("$d$ is declared, but a fraction in it was read as a derivative")
    targets = _targets(below[1::2], order)
    if rest:
        body = context.expression(Sum((Term(False, tuple(rest)), *other_terms)))
    else:
        body = _differentiated(context, run)
    for target, times in reversed(targets):
        body = _derivative(context, body, target, times)
    return context.scripted(body, factor.scripts)


def _targets(variables: Sequence[Factor], order: int) -> list[tuple[Name, int]]:
    targets = []
    for variable in variables:
        if not variable.name:
            raise Unreadable("a derivative must be by a symbol, not by an expression")
        name, times = name_of(variable), 1
        if order > 1 and name.rest and latex(name.rest[0].inner).isdigit():
            name, times = replace(name, rest=name.rest[1:]), _order(name.rest[0].inner)
        targets.append((name, times))
    if sum(times for _, times in targets) != order:
        raise Unreadable("the orders above and below the line of a derivative differ")
    if len(targets) == 2 and str(targets[0][0]) == str(targets[1][0]):  # a Hessian
        return [(replace(targets[0][0], rest=()), 2)]
    return targets


def _differentiated(context: Context, run: Run) -> Node:
    """A derivative reaches to a written product sign, or to the next derivative."""
    start = run.ahead
    factors = [context.operand(run)]
    closed = (isinstance(start.atom, Group) and not start.scripts) or context.is_operator(start)
    if closed and run and context.flips("derivative"):
        return factors[0]
    while run and run.ahead.joint in ("", "/") and not _starts_derivative(run.ahead):
        if run.ahead.joint:
            run.next()
            raise Unreadable("it is unclear whether the derivative reaches past `/`: add brackets")
        factors.append(context.operand(run))
    if run and run.ahead.joint and not closed:
        context.doubts.append("it is unclear how far a derivative reaches: add brackets")
    return factors[0] if len(factors) == 1 else a.Mul(tuple(factors))


def _starts_derivative(factor: Factor) -> bool:
    is_bar = getattr(factor.atom, "kind", "") == "AT"
    return is_bar or factor.name == r"\nabla" or is_derivative(factor)


def _gradient(context: Context, below: Sequence[Token], order: int, run: Run) -> Node:
    target = as_name(below)
    if below and not target:
        raise Unreadable("a derivative must be by a symbol, not by an expression")
    name = name_of(run.ahead)
    function = context.lookup(name) if run.ahead.name else None
    if isinstance(function, Function | s.AnyFunction):
        start = run.next()
        arguments = run.next() if run.bracket else None
        run.push(*([replace(arguments, scripts=())] if arguments else []))
        transposed = (
            arguments and arguments.scripts and latex(arguments.scripts[0].inner) in TRANSPOSES
        )
        if not target:
            value = _laid_out(context, functions.call(context, function, name, run, order))
            return context.scripted(value, arguments.scripts if arguments else ())
        if arguments and transposed:  # \nabla_x f(x)^\top is the gradient, transposed
            value = _derivative(
                context, functions.call(context, function, name, run), target, order
            )
            return context.scripted(value, arguments.scripts)
        if arguments:
            run.next()
        run.push(start, *([arguments] if arguments else []))
    body = _differentiated(context, run)
    return _derivative(context, body, target or _only_variable(context, body), order)


def _only_variable(context: Context, body: Node) -> Name:
    variables = [symbol.name for symbol in free_symbols(body) if isinstance(symbol, s.Variable)]
    if not context.variable and len(variables) != 1:
        raise Unreadable(
            r"$\nabla$ does not say by which variable: write $\nabla_x$, or add `derive: in x`"
        )
    return Name(context.variable or variables[0])


def _derivative(context: Context, body: Node, name: Name, order: int) -> Node:
    if name.rest and (len(name.rest) > 1 or latex(name.rest[0].inner) not in TRANSPOSES):
        raise Unreadable(
            f"a derivative by ${name}{latex(name.rest)}$: give that a letter of its own"
        )
    target = context.lookup(name) or indexing.selected(context, replace(name, rest=()))
    if isinstance(target, a.Entry) and shape_of(body) == SCALAR and order == 1:
        if isinstance(target.operand, s.Variable) and not target.operand.symmetric:
            return target.with_fields(operand=_by(context, body, target.operand, 1))
    if target is None:
        raise Undeclared(str(name))
    if not isinstance(target, s.Variable | s.Named) and not is_random_name(target):
        raise Unreadable(f"a derivative by ${name}$, which is not a real variable")
    assert isinstance(target, Node)
    if isinstance(target, s.Variable):
        result = _by(context, body, target, order)
    elif is_random_name(target):
        variable = value_of(target)
        result = _by(context, at_values(body, {target: variable}), variable, order)
    else:
        variable = s.Variable(target.name, *(shape_of(target) or SCALAR))
        inner = substitute(body, {target: variable})
        if set(free_symbols(inner)) & {
            v for v in free_symbols(target) if isinstance(v, s.Variable)
        }:
            context.doubts.append(f"it is unclear what is held fixed in a derivative by ${name}$")
        result = c.At(_by(context, inner, variable, order), variable, target)
    return a.Transpose(result) if name.rest else _laid_out(context, result)


def _by(context: Context, body: Node, variable: s.Variable, order: int) -> Node:
    if variable not in free_symbols(body):
        message = (
            f"${body}$ does not contain ${variable}$: say how it depends on it, with "
            f"`derive: let {body if hasattr(body, 'name') else 'f'} := ...`"
        )
        if hasattr(body, "name") or isinstance(body, a.Entry | a.Member):
            raise Unreadable(message)
        if any(isinstance(node, s.Variable) for node in walk(body)):
            context.doubts.append(message)
    return c.Derivative(body, variable, order)


def _laid_out(context: Context, node: Node) -> Node:
    derivative = node.body if isinstance(node, c.At) else node
    if context.scope.numerator_layout and isinstance(derivative, c.Derivative):
        if derivative.order == 1 and shape_of(derivative.variable) != SCALAR:
            return a.Transpose(node)
    return node


def evaluated(context: Context, body: Node, scripts: Sequence[Token]) -> Node:
    """`body |_{x = a}`."""
    parts = split(scripts[0].inner, "=") if len(scripts) == 1 else []
    name = as_name(parts[0]) if len(parts) == 2 else None
    variable = context.lookup(name) if name else None
    if not isinstance(variable, s.Variable):
        raise Unreadable("an evaluation bar is read only as $|_{x = a}$, with $x$ declared")
    return c.At(body, variable, context.read(parts[1]))


# Integrals


def _differential_at(factors: Sequence[Factor], index: int) -> bool:
    mark, following = factors[index], factors[index + 1 : index + 2]
    if mark.name not in DIFFERENTIALS[:2] or mark.scripts or not following:
        return False
    variable = following[0]
    return bool(variable.name) and not variable.joint and not name_of(variable).rest


def lacks_differential(factors: Sequence[Factor]) -> bool:
    signs = [i for i, factor in enumerate(factors) if factor.name in INTEGRALS]
    return bool(signs) and _integrand(list(factors[signs[0] + 1 :]), 1) is None


def _integrand(
    factors: list[Factor], count: int
) -> tuple[list[Factor], list[Name], list[Factor]] | None:
    r"""What stands before the differentials, their variables, and what stands after."""
    factors = [part for factor in factors for part in _lifted_differential(factor)]
    inner, index = 0, 0
    while index < len(factors):
        inner += INTEGRALS.get(factors[index].name, 0)
        if _differential_at(factors, index):
            if not inner:
                break
            inner -= 1
        index += 1
    end, names = index, []
    while end < len(factors) and _differential_at(factors, end) and (len(names) < count or index):
        names.append(name_of(factors[end + 1]))
        end += 2
    if not names:
        return None
    if index == 0 and factors[end:]:  # \int dx \, f(x)
        return factors[end:], names, []
    return factors[:index], names, factors[end:]


def _lifted_differential(factor: Factor) -> list[Factor]:
    r"""`\frac{dx}{1 + x^2}` with its differential written after it."""
    above = factor.atom.numerator.factors if isinstance(factor.atom, Fraction) else ()
    if len(above) < 2 or is_derivative(factor) or not _differential_at(above, len(above) - 2):
        return [factor]
    assert isinstance(factor.atom, Fraction)
    rest = above[:-2] or (Factor(Token("NUMBER", "1", 0)),)
    return [replace(factor, atom=Fraction(product(rest), factor.atom.denominator)), *above[-2:]]


def join_integrands(terms: Sequence[Term]) -> list[Term]:
    r"""`\int a + b \, dx` is one term."""
    joined, rest = [], list(reversed(terms))
    while rest:
        term = rest.pop()
        ends = (i for i in reversed(range(len(rest))) if _integrand(list(rest[i].factors), 1))
        end = next(ends, None) if lacks_differential(term.factors) else None
        if end is not None:
            start = 1 + max(i for i, f in enumerate(term.factors) if f.name in INTEGRALS)
            last, *middle = rest[end:]
            cut = next(
                (i for i in range(len(last.factors)) if _differential_at(last.factors, i)), 0
            )
            if cut and term.factors[start:]:
                first = Term(False, term.factors[start:])
                body = Sum((first, *reversed(middle), Term(last.negative, last.factors[:cut])))
                term = Term(
                    term.negative, (*term.factors[:start], bracketed(body), *last.factors[cut:])
                )
                del rest[end:]
        joined.append(term)
    return joined


def _integral(
    context: Context, count: int, below: Sequence[Token], above: Sequence[Token], run: Run
) -> Node:
    factors = []
    while run:
        factors.append(run.next())
    parts = _integrand(factors, count)
    if parts is None:
        raise Unreadable("the integral does not end in a differential such as $dx$")
    body, names, after = parts
    run.push(*after)
    if len(names) > 1:
        if below:
            raise Unreadable("write one integral sign, with its range, for each variable")
        marks = [Factor(Token("NAME", text, 0)) for n in names[:-1] for text in ("d", str(n))]
        body = [Factor(Token("NAME", r"\int", 0))] * (len(names) - 1) + body + marks
    body = body or [Factor(Token("NUMBER", "1", 0))]
    for variable, limits in _ranges(context, str(names[-1]), below, above):
        integrand = over(context, variable, Run(body))
        if shape_of(integrand):
            break
    return c.Integral(integrand, variable, *limits)


def _ranges(
    context: Context, name: str, below: Sequence[Token], above: Sequence[Token]
) -> list[tuple[s.Variable, tuple[Node, Node]]]:
    """The variable and its limits; with limits written, a scalar if that fits."""
    declared = context.peek(name)
    declared = (
        value_of(declared) if isinstance(declared, Node) and is_random_name(declared) else declared
    )
    if below and above:
        limits = (context.read(split(below, "=")[-1]), context.read(above))
        vector = isinstance(declared, s.Variable) and declared.columns == ONE != declared.rows
        rows = [ONE, declared.rows] if vector and isinstance(declared, s.Variable) else [ONE]
        return [(s.Variable(name, size), limits) for size in rows]
    if below and str(as_name(below)) != name:
        domain = sets.domain(context, split(below, r"\in")[-1])
    elif isinstance(declared, s.Variable):
        domain = sets.Domain((declared.rows, declared.columns), interval=declared.interval)
        if declared.interval is not s.REALS:
            context.doubts.append(f"the integral in ${name}$ has no limits: write them")
    else:
        raise Undeclared(name)
    if domain.shape[1] != ONE or domain.whole or getattr(declared, "whole", False):
        raise Unreadable(f"an integral in ${name}$ must be over real scalars or vectors")
    ends = (domain.interval.lower, domain.interval.upper)
    lower, upper = (
        whole if end is None else end for end, whole in zip(ends, WHOLE_LINE, strict=True)
    )
    return [(s.Variable(name, domain.shape[0]), (lower, upper))]


# Sums, products, extrema and limits


def _series(
    context: Context,
    kind: type[c.Sum | c.Product],
    below: Sequence[Token],
    above: Sequence[Token],
    run: Run,
) -> Node:
    heads, *start = split(below, "=")
    names = [as_name(part) for part in split(heads, ",")]
    if not all(names) or len(start) > 1 or bool(start) != bool(above):
        raise Unreadable(r"a sum or product needs a range such as $\sum_{i=1}^n$")
    indices = [s.Index(str(name)) for name in names]
    limits = (context.read(start[0]), context.read(above)) if start else None
    with context.binding({index.name: index for index in indices}):
        body = context.product(run)
    for index in reversed(indices):
        ends = limits or (s.number(1), indexing.natural_count(context, body, index))
        body = kind(body, index, *ends)
    return body


def _ranging(context: Context, below: Sequence[Token]) -> s.Variable:
    r"""The variable under a sup or inf: `x`, `x \in S` or `x > 0`."""
    head, *rest = split(below, "RELATION")
    name, relation = as_name(head), latex(below[len(head) : len(head) + 1])
    variable = None
    if name and not rest:
        variable = context.lookup(name)
    elif name and len(rest) == 1 and relation == r"\in":
        variable = sets.domain(context, rest[0]).symbol(str(name))
    elif name and len(rest) == 1 and relation in (">", r"\ge"):
        shape = shape_of(known) if isinstance(known := context.peek(name), Node) else None
        interval = s.Interval(context.read(rest[0]), None, relation == ">")
        variable = s.Variable(str(name), *(shape or SCALAR), interval=interval)
    if not isinstance(variable, s.Variable):
        raise Unreadable(f"the range `{latex(below)}` is not a declared variable, or one in a set")
    return variable


def _limit(context: Context, below: Sequence[Token], run: Run) -> Node:
    head, *rest = split(below, r"\to")
    name = as_name(head)
    if not name or len(rest) != 1:
        raise Unreadable(r"a limit is read only as $\lim_{x \to a}$")
    declared = context.peek(name)
    variable = declared if isinstance(declared, s.Variable | s.Dimension) else s.Variable(str(name))
    return c.Limit(over(context, variable, run), variable, context.expression(parse(rest[0])))
