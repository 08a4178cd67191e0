"""Parsing and validation of covariate formulas.

Formulaic evaluates a formula's terms as Python, and a saved fit holds its formula. So column
names and literals are first replaced by generated identifiers, which makes any column name safe,
and each term must then be arithmetic on those identifiers.
"""

import ast
import keyword
import re
from dataclasses import dataclass, field
from math import prod
from typing import Any

from zoo.core.errors import InputError

FUNCTIONS = "C", "I", "bs", "cr", "cc", "poly", "log", "log2", "log10", "exp", "center", "scale"
MAX_TERMS, MAX_POWER, MAX_DEGREES_OF_FREEDOM, MAX_LENGTH = 500, 4, 50, 2000
MAX_EXPANDED_TERMS = 20_000  # before duplicates are dropped
EXAMPLE = "such as 'party + age' or 'party * bs(year, df=5)'"

_STRING = r"""(?:'[^'\\]*'|"[^"\\]*")"""
_WORD = r"(?:\w|[^\s\x00-\x7f])+"
_TOKEN = re.compile(
    rf"""(?P<quoted>`[^`]+`)
    |(?P<reference>contr\.treatment
        (?:\s*\(\s*(?:base\s*=\s*)?(?P<base>{_STRING}|-?\d+(?:\.\d+)?|True|False)?\s*\))?)
    |(?P<string>{_STRING})
    |(?P<verbatim>%in%|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
    |(?P<name>\.*{_WORD}(?:['.]+{_WORD})*\.*)(?P<suffix>\s*(?:\(|=(?!=)))?
    |(?P<bracket>[(){{}}])""",
    re.VERBOSE,
)
_ALIAS = re.compile(r"_alias\d+_")
_COLUMN = rf"\s*{_ALIAS.pattern}\s*"
# (1 | a), (1 | a:b) or (1 | a/b), as a term of a sum.
_GROUP_TERM = re.compile(
    rf"(?:^|(?<=[+~]))\s*\(\s*1\s*\|\|?({_COLUMN}(?:[:/]{_COLUMN})*)\)\s*(?=[-+]|$)"
)
_ALLOWED_NODES = (
    *(ast.Expression, ast.Load, ast.UnaryOp, ast.USub, ast.Compare),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow),
    *(ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
)


@dataclass
class Formula:
    """A validated right-hand side.

    Attributes
    ----------
    text : str
        The formula as written.
    terms : formulaic.Formula
        Formulaic's parse of it, over aliases.
    columns : dict[str, str]
        Column names, by alias.
    strings : dict[str, str]
        String literals, by alias.
    references : dict[str, Any]
        The levels given to `contr.treatment` (None if omitted), by alias.
    sources : dict[str, str]
        The text that each alias replaces.
    groupings : list of tuple of str
        The columns of each term `(1 | column)`. `terms` and `columns` exclude these terms.
    """

    text: str
    terms: Any = None
    columns: dict[str, str] = field(default_factory=dict)
    strings: dict[str, str] = field(default_factory=dict)
    references: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    groupings: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def factors(self) -> list[Any]:
        """The distinct factors of the terms."""
        return list(dict.fromkeys(factor for term in self.terms for factor in term.factors))

    def restore_names(self, text: str) -> str:
        """Replace the aliases in a term's name or an error message with what the user wrote."""
        return _ALIAS.sub(lambda alias: self.sources.get(alias[0], alias[0]), text)

    def get_columns(self, factor: Any) -> list[str]:
        """Return the names of the columns that a factor uses."""
        aliases = dict.fromkeys(_ALIAS.findall(factor.expr))
        return [self.columns[alias] for alias in aliases if alias in self.columns]

    def get_categorical_calls(self) -> list[tuple[str, str | None]]:
        """Return the column and the reference's alias, if any, of each `C(column, ...)`."""
        calls = (re.match(rf"C\(({_ALIAS.pattern})[,)]", factor.expr) for factor in self.factors)
        return [
            (
                self.columns[call[1]],
                next((key for key in self.references if key in call.string), None),
            )
            for call in calls
            if call and call[1] in self.columns
        ]


def parse_formula(text: Any) -> Formula:
    """Parse a formula's right-hand side.

    Raises
    ------
    InputError
        If `text` is malformed, exceeds a limit, or holds more than columns, arithmetic and
        `FUNCTIONS`.
    """
    import formulaic
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise InputError(
            f"covariates must be a formula of at most {MAX_LENGTH:,} characters, {EXAMPLE}."
        )
    formula = Formula(text)
    try:
        aliased = _extract_groupings(_replace_with_aliases(formula), formula)
        if _bound_term_count(DefaultFormulaParser().get_ast(aliased)) > MAX_EXPANDED_TERMS:
            raise ValueError(f"its products and powers give more than {MAX_TERMS} terms.")
        formula.terms = terms = formulaic.Formula(aliased)
    except AttributeError:  # Formulaic's failure on 'a [+ b)'
        raise InputError(f"The brackets of the formula '{text}' do not match.") from None
    except (FormulaicError, SyntaxError, ValueError, RecursionError) as error:
        reason = formula.restore_names(str(error).partition("\n")[0])
        if "Missing operator" in reason:
            reason += " Put a column name that has spaces between backticks."
        raise InputError(f"Cannot read the formula '{text}': {reason}") from None
    is_simple = isinstance(terms, formulaic.SimpleFormula)
    if not is_simple or "1" not in map(str, terms) or len(terms) + len(formula.groupings) < 2:
        raise InputError(
            f"covariates must be a right-hand side that keeps its intercept, {EXAMPLE}."
        )
    for factor in formula.factors:
        if factor.eval_method.value != "literal" and not _is_arithmetic(factor.expr, formula):
            raise InputError(
                f"The formula's term '{formula.restore_names(factor.expr)}' may use only columns, "
                f"numbers, arithmetic with powers up to {MAX_POWER}, and the functions "
                f"{', '.join(FUNCTIONS)}. Write a power as I(x ** 2), a factor as C(x), and R's "
                "s(x) as bs(x, df=10). Put a column name that has punctuation between backticks."
            )
    used = {alias for factor in formula.factors for alias in _ALIAS.findall(factor.expr)}
    formula.columns = {alias: name for alias, name in formula.columns.items() if alias in used}
    if not (formula.columns or formula.groupings):
        raise InputError(f"The formula '{text}' must name a column, {EXAMPLE}.")
    return formula


def _replace_with_aliases(formula: Formula) -> str:
    """Return the text with aliases for its columns and literals, and record them in `formula`."""
    aliases: dict[tuple[str, str], str] = {}
    in_python = [False]  # for each open bracket, whether Formulaic evaluates its contents

    def create_alias(values: dict[str, Any], kind: str, value: Any, source: str) -> str:
        alias = aliases.setdefault((kind, repr(value)), f"_alias{len(aliases)}_")
        values[alias] = value
        formula.sources.setdefault(alias, source)
        return f" {alias} "

    def replace_token(token: re.Match[str]) -> str:
        source = token[0]
        if source.endswith(("(", "{")):
            in_python.append(in_python[-1] or source != "(")
        elif token["bracket"] and len(in_python) > 1:
            in_python.pop()
        elif token["quoted"]:
            return create_alias(formula.columns, "column", source[1:-1], source[1:-1])
        elif token["reference"]:
            base = ast.literal_eval(token["base"] or "None")
            # Each has its own alias, as each is resolved against its own column's levels.
            return create_alias(formula.references, f"reference {token.start()}", base, source)
        elif token["string"]:
            return create_alias(formula.strings, "string", source[1:-1], source)
        elif token["name"] and not (token["suffix"] or in_python[-1] and _is_python_syntax(token)):
            return create_alias(formula.columns, "column", source, source)
        return source

    return _TOKEN.sub(replace_token, formula.text)


def _extract_groupings(aliased: str, formula: Formula) -> str:
    """Record the terms (1 | column) in `formula`, and return `aliased` with 1 in their place."""

    def replace_term(term: re.Match[str]) -> str:
        prefix, aliases = aliased[: term.start()], _ALIAS.findall(term[1])
        is_top_level = sum(map(prefix.count, "([{")) == sum(map(prefix.count, ")]}"))
        if not is_top_level or not formula.columns.keys() >= set(aliases):
            return term[0]
        names: list[str] = []
        for level in term[1].split("/"):  # a/b is a + a:b
            names += [formula.columns[alias] for alias in _ALIAS.findall(level)]
            if set(names) not in map(set, formula.groupings):
                formula.groupings.append(tuple(dict.fromkeys(names)))
        return " 1 "

    remainder = _GROUP_TERM.sub(replace_term, aliased)
    if re.search(r"\((?!\s*1\s*\|)(?:[^()|]|\([^()|]*\))+\|", remainder):
        raise ValueError(
            "random slopes are not supported. Write (1 | group) for a random intercept, and "
            "x * C(group) for a separate slope in each of a few groups."
        )
    if "|" in remainder:
        raise ValueError(
            "a random effect must be added as a term of its own, with only column names after the "
            "bar, as in 'party + (1 | author)' or '(1 | school/teacher)'."
        )
    return remainder


def _is_python_syntax(token: re.Match[str]) -> bool:
    """Return whether a name in a call is an attribute, a constant or a non-operand keyword."""
    if "." in token[0] or token[0] in ("True", "False", "None"):
        return True
    is_operand = re.match(r"\s*[-+*/<>=!,)}]", token.string[token.end() :])
    return keyword.iskeyword(token[0]) and not is_operand


def _bound_term_count(node: Any) -> int:
    """Return an upper bound on the terms of a parsed formula, without expanding it."""
    if not hasattr(node, "operator"):
        return 1
    sizes, symbol = [_bound_term_count(operand) for operand in node.args], node.operator.symbol
    if symbol in ("**", "^"):
        if (power := str(node.args[1])) not in map(str, range(1, MAX_POWER + 1)):
            raise ValueError(f"a power must be from 1 to {MAX_POWER}.")
        return int(min(sizes[0] ** int(power), MAX_EXPANDED_TERMS + 1))
    return {"*": prod(sizes) + sum(sizes), ":": prod(sizes)}.get(symbol, sum(sizes))


def _is_arithmetic(expression: str, formula: Formula) -> bool:
    try:
        nodes = list(ast.walk(ast.parse(expression, mode="eval")))
    except SyntaxError:
        return False
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    # A string is only an option's value or one side of a comparison, so it cannot be multiplied.
    options = [node.value for node in nodes if isinstance(node, ast.keyword)]
    for node in nodes:
        if isinstance(node, ast.Compare):
            options += [node.left, *node.comparators]

    def is_allowed(node: ast.AST) -> bool:
        match node:
            case ast.Name(id=name) if node in functions:
                return name in FUNCTIONS
            case ast.Name(id=name) if name in formula.strings:
                return node in options
            case ast.Name(id=name):
                return name in formula.columns or name in formula.references
            case ast.Call(func=ast.Name(id=name), args=[_, *sizes], keywords=keywords):
                sizes += [option.value for option in keywords if option.arg in ("df", "degree")]
                if name == "C":
                    return all(getattr(size, "id", None) in formula.references for size in sizes)
                limit = range(MAX_DEGREES_OF_FREEDOM + 1)
                return all(isinstance(size, ast.Constant) and size.value in limit for size in sizes)
            case ast.keyword(arg=name):
                return name is not None and not name.startswith("_")
            case ast.BinOp(op=ast.Pow(), right=exponent):  # a large power could exhaust memory
                is_shallow = ast.dump(node).count("Pow()") <= MAX_POWER
                power = getattr(exponent, "value", None)
                return is_shallow and isinstance(power, int | float) and power <= MAX_POWER
            case ast.Constant(value=value):
                return not isinstance(value, str | bytes)
        return isinstance(node, (ast.BinOp, *_ALLOWED_NODES))

    return all(map(is_allowed, nodes))
