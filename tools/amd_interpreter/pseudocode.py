"""Translates the pseudocode of one instruction into Python statements.

A register is an integer variable of the same name. Types are known here, so the statements hold
only the conversions that they need.
"""

import math
import re
from typing import Any, NamedTuple

from . import functions
from .values import BITS_OF, FLOAT_OF, EmulationError, ones

TOKEN = re.compile(
    r"0x[\da-fA-F]+[UL]*|\d+\.\d+(?:e[-+]?\d+)?F?|\d+[UL]*|\w+|<<|>>|<=|>=|==|!=|<>|&&|\|\||[-+]=|\S"
)
LEVELS = ["||", "&&", "|", "^", "&", "== != <>", "< > <= >=", "<< >>", "+ -", "* / %"]
PRECEDENCE = {symbol: level for level, row in enumerate(LEVELS, 1) for symbol in row.split()}
TRUTH_OPERATORS = {"||": "or", "&&": "and", "==": "==", "!=": "!=", "<>": "<>"} | {
    symbol: symbol for symbol in ("<", ">", "<=", ">=")
}
FLOAT_CONSTANTS = {"INF": "math.inf", "NAN": "math.nan", "PI": "math.pi"}


class Term(NamedTuple):
    """A translated expression. `variable` and `low` locate it if it can be assigned to."""

    code: str
    kind: str = "b"
    width: int = 64
    variable: str = ""
    low: str = ""
    parts: tuple["Term", ...] = ()


class Modifiers(NamedTuple):
    """What the encoding does to the result."""

    clamp: bool = False
    scale: float = 1.0


def view(term: Term, kind: str, width: int) -> str:
    """Reinterpret a term as `.f32`, `.i16`, `.u64` and so on do."""
    if term.kind == "f":
        bits = f"bits{width}({term.code})"
        if kind == "f":
            return term.code if width == 64 else f"float{width}({bits})"
    else:
        bits = f"({term.code} & {ones(width)})"
    if kind == "i":
        return f"(({bits} ^ {1 << width - 1}) - {1 << width - 1})"
    return f"float{width}({bits})" if kind == "f" else bits


class Translation:
    """The result of a recursive descent through the text."""

    def __init__(self, text: str, modifiers: Modifiers) -> None:
        self.scope: dict[str, Any] = {"math": math, "divide": functions.divide}
        self.scope |= {"minimum": functions.minimum, "maximum": functions.maximum}
        self.scope |= {f"float{width}": decode for width, decode in FLOAT_OF.items()}
        self.scope |= {f"bits{width}": encode for width, encode in BITS_OF.items()}
        self.named: set[str] = set()
        self.assigned: set[str] = set()
        self._floats: dict[str, int] = {}
        self._modifiers = modifiers
        self._tokens: list[str] = TOKEN.findall(re.sub(r"//.*", "", text))[::-1]
        self.lines = self._block()

    def _peek(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _accept(self, *choices: str) -> str:
        return self._tokens.pop() if self._peek() in choices else ""

    def _expect(self, *choices: str) -> str:
        if self._peek() not in choices:
            raise EmulationError(f"its pseudocode has {self._peek()!r} in place of {choices}")
        return self._tokens.pop()

    def _until(self, closer: str) -> Term:
        term = self._expression()
        self._expect(closer)
        return term

    def _list(self, closer: str) -> list[Term]:
        terms = [self._expression()]
        while self._expect(",", closer) == ",":
            terms.append(self._expression())
        return terms

    def _block(self) -> list[str]:
        lines = []
        while self._peek() not in ("", "elsif", "else", "endif", "endfor"):
            lines += self._statement()
        return [" " + line for line in lines or ["pass"]]

    def _statement(self) -> list[str]:
        if self._accept(";"):
            return []
        if self._accept("break"):
            return ["break"]
        if self._accept("declare"):
            while self._tokens.pop() != ";":
                pass
            return []
        if self._accept("for"):
            counter = self._tokens.pop()
            self.assigned.add(counter)
            self._expect("in")
            first, last = self._until(":").code, self._until("do").code
            lines = [f"for {counter} in range({first}, {last} + 1):", *self._block()]
            self._expect("endfor")
            return lines
        if self._accept("if"):
            lines = [f"if {self._until('then').code}:", *self._block()]
            while self._accept("elsif"):
                lines += [f"elif {self._until('then').code}:", *self._block()]
            if self._accept("else"):
                lines += ["else:", *self._block()]
            self._expect("endif")
            return lines
        target, symbol = self._unary(), self._expect("=", "+=", "-=")
        value = self._expression()
        return self._assign(target, value if symbol == "=" else _binary(target, symbol[0], value))

    def _assign(self, target: Term, value: Term) -> list[str]:
        if target.parts:
            lines = [f"rest = {value.code}"]
            for part in reversed(target.parts):
                lines += [*self._assign(part, Term("rest")), f"rest >>= {part.width}"]
            return lines
        name, code = target.variable, value.code
        self.assigned.add(name)
        self._floats.pop(name, None)
        if not target.low:
            if value.kind == "f":
                self._floats[name] = value.width
            return [f"{name} = {code}"]
        if name == "D0" and self._modifiers.scale != 1:
            code = f"{code} * {self._modifiers.scale}"
        if name == "D0" and self._modifiers.clamp:
            low, high = functions.limits(target.kind, target.width)
            code = f"minimum(maximum({code}, {low}), {high})"
        is_float = "f" in (target.kind, value.kind)
        bits = f"bits{target.width}({code})" if is_float else f"({code} & {ones(target.width)})"
        if target.low == "0":
            return [f"{name} = {name} & {~ones(target.width)} | {bits}"]
        return [
            f"{name} = {name} & ~({ones(target.width)} << {target.low}) | {bits} << {target.low}"
        ]

    def _expression(self, level: int = 0) -> Term:
        left = self._unary()
        while PRECEDENCE.get(self._peek(), 0) > level:
            symbol = self._tokens.pop()
            left = _binary(left, symbol, self._expression(PRECEDENCE[symbol]))
        if level == 0 and self._accept("?"):
            yes, no = self._until(":"), self._expression()
            return Term(f"({yes.code} if {left.code} else {no.code})", yes.kind, yes.width)
        return left

    def _unary(self) -> Term:
        if symbol := self._accept("-", "+", "~", "!"):
            term = self._unary()
            return Term(f"({symbol.replace('!', 'not ')}{term.code})", term.kind, term.width)
        term = self._primary()
        while opener := self._accept(".", "["):
            term = self._typed(term) if opener == "." else self._sliced(term)
        return term

    def _typed(self, term: Term) -> Term:
        match = re.fullmatch(r"([ubi])(\d+)|(f)(16|32|64)", suffix := self._tokens.pop())
        if not match:
            raise EmulationError(f"the type .{suffix} is not modelled")
        kind, width = match[1] or match[3], int(match[2] or match[4])
        # A view of a bit range is as wide as the range, when it is assigned to.
        room = min(width, term.width) if term.low and kind != "f" else width
        return Term(view(term, kind, width), kind, room, term.variable, term.low or "0")

    def _sliced(self, term: Term) -> Term:
        low, width = self._expression().code, 1
        if self._expect(":", "]") == ":":
            high, low = low, self._until("]").code
            if not (high + low).isdigit() or int(high) < int(low):
                raise EmulationError("only constant, descending bit ranges are modelled")
            width = int(high) - int(low) + 1
        whole = view(term, "b", term.width) if term.kind == "f" else term.code
        start = low if term.low in ("", "0") else f"({term.low} + {low})"
        return Term(f"({whole} >> {low} & {ones(width)})", "b", width, term.variable, start)

    def _primary(self) -> Term:
        token = self._tokens.pop()
        if token == "(":
            return self._until(")")
        if token == "{":
            parts, code = self._list("}"), "0"
            for part in parts:
                code = f"({code} << {part.width} | {view(part, 'b', part.width)})"
            return Term(code, "b", sum(part.width for part in parts), parts=tuple(parts))
        if token[0].isdigit():
            if "." in token:
                return Term(token.rstrip("F"), "f", 32 if token.endswith("F") else 64)
            number = int(token.rstrip("UL"), 0)
            return self._cast(number) if self._accept("'") else Term(str(number))
        if self._accept("("):
            arguments = self._list(")")
            function, kind, width = functions.find(token, arguments[0].kind, arguments[0].width)
            name = f"{token}_{len(self.scope)}"
            self.scope[name] = function
            return Term(f"{name}({', '.join(term.code for term in arguments)})", kind, width)
        if token in FLOAT_CONSTANTS:
            return Term(FLOAT_CONSTANTS[token], "f")
        if token in ("true", "false"):
            return Term(token.title())
        self.named.add(token)
        if token in self._floats:
            return Term(token, "f", self._floats[token], token)
        return Term(token, variable=token)

    def _cast(self, width: int) -> Term:
        kind = self._accept("U", "I", "B", "F").lower()
        if not kind:
            literal = self._unary()
            return Term(literal.code, literal.kind, width)
        return Term(view(self._primary(), kind, width), kind, width)


def _binary(left: Term, symbol: str, right: Term) -> Term:
    if symbol == "<>" and left.kind == "f":
        return Term(f"({left.code} < {right.code} or {left.code} > {right.code})", "b", 1)
    if symbol in TRUTH_OPERATORS:
        operator = TRUTH_OPERATORS[symbol].replace("<>", "!=")
        return Term(f"({left.code} {operator} {right.code})", "b", 1)
    if symbol == "/":
        return Term(f"divide({left.code}, {right.code})", "f", min(left.width, right.width))
    typed = right if right.kind == "f" and left.kind != "f" else left
    return Term(f"({left.code} {symbol} {right.code})", typed.kind, typed.width)
