"""Derives the math library's constants and polynomials. Needs mpmath.

    python3 tools/fit.py > device/math/fitted.h

Each polynomial is the shortest that meets its error target. It is a weighted least-squares fit on
Chebyshev nodes, moved toward minimax by Lawson's reweighting. Coefficients are rounded one at a
time, lowest first, and the rest are fitted again to make up for each.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mpmath import mp  # type: ignore[import-untyped,import-not-found,unused-ignore]

mp.prec = 400
Real = Any
NODES = 160


@dataclass(frozen=True)
class Fit:
    """P(v) stands for `function(v)`; an error e in it is a relative `weight(v) * e` in a result."""

    name: str
    meaning: str
    interval: tuple[Real, Real]
    function: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    # In units of 2^-precision, which is between half an ulp and one.
    target: float
    only_for: str = ""


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def erfcx(x: Real) -> Real:
    return mp.exp(x * x) * mp.erfc(x)


def inverse_log_erfc(log_tail: Real) -> Real:
    t = mp.sqrt(-log_tail)
    for _ in range(9):
        tail = mp.erfc(t)
        t += (mp.log(tail) - log_tail) * tail * mp.exp(t * t) * mp.sqrt(mp.pi) / 2
    return t


def erfinv_ratio(x: Real) -> Real:
    return inverse_log_erfc(mp.log1p(-x)) / x


def in_square(
    name: str, meaning: str, end: Real, whole: Callable[[Real], Real], target: float
) -> Fit:
    """For an odd function that is x + x^3 P(x^2)."""
    return Fit(
        name,
        f"{meaning} = x + x^3 P(x^2)",
        (0, mp.mpf(end) ** 2),
        lambda z: (whole(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / whole(mp.sqrt(z)),
        target,
    )


def fits() -> Iterator[Fit]:
    for name, target in [("exp", 0.1), ("precise_exp", 0.01)]:
        yield Fit(
            name,
            "exp(r) = 1 + r + r^2 P(r)",
            (-0.35, 0.35),
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.exp(r),
            target,
        )
    yield Fit(
        "log",
        "log(1 + f) = f - f^2/2 + f^3 P(f)",
        (-0.293, 0.4143),
        lambda f: (mp.log1p(f) - f + f**2 / 2) / f**3,
        lambda f: abs(f**3 / mp.log1p(f)),
        0.15,
        "f32",
    )
    yield in_square("atanh", "atanh(x)", 0.1716, mp.atanh, 0.05)
    yield Fit(
        "precise_atanh",
        "2 atanh(s) = 2s + 2s^3/3 + s^5 P(s^2)",
        (0, 0.03),
        lambda z: 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
        lambda z: z**2 / 2,
        0.0002,
    )
    yield Fit(
        "cbrt",
        "cbrt(m) = P(m), roughly",
        (0.35, 2.83),
        mp.cbrt,
        lambda m: mp.mpf(2) ** -24 / 3e-3 / mp.cbrt(m),
        1,
        "f32",
    )
    yield in_square("sin", "sin(x)", 0.79, mp.sin, 0.15)
    yield Fit(
        "cos",
        "cos(x) = 1 - x^2/2 + x^4 P(x^2)",
        (0, 0.79**2),
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
        0.1,
    )
    yield in_square("asin", "asin(x)", 0.5, mp.asin, 0.15)
    yield in_square("atan", "atan(x)", 1, mp.atan, 0.15)
    yield in_square("sinh", "sinh(x)", 1, mp.sinh, 0.15)
    yield in_square("tanh", "tanh(x)", 0.75, mp.tanh, 0.15)
    yield Fit(
        "erf",
        "erf(x) = x + x P(x^2)",
        (0, 1),
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        0.2,
    )
    for kind, end in [("f32", 3), ("f64", 5)]:
        yield Fit(
            "log_erfc",
            f"log(erfc(1 + t)) = P(t), up to t = {end}",
            (0, end),
            lambda t: mp.log(mp.erfc(1 + t)),
            lambda t: mp.erfc(1 + t),
            0.3,
            kind,
        )
    yield Fit(
        "erfcx",
        "(1 + 2x) erfcx(x) = 1 + P((x - 3) / (x + 3))",
        (-1, 1),
        lambda q: (7 + 5 * q) / (1 - q) * erfcx(3 * (1 + q) / (1 - q)) - 1,
        lambda _: 1,
        0.4,
    )
    yield Fit(
        "central_erfinv",
        "erfinv(x) = x + x P(w), where w = -log(1 - x^2)",
        (0, 4),
        lambda w: erfinv_ratio(mp.sqrt(-mp.expm1(-w))) - 1,
        lambda _: 1,
        0.2,
    )
    for kind, end in [("f32", 104), ("f64", 745)]:
        yield Fit(
            "outer_erfinv",
            "erfcinv(y) = s + P(1/sqrt(s) - 1/2), where s = sqrt(-log(y))",
            (mp.mpf(end) ** -0.25 - 0.5, mp.mpf(4.6) ** -0.25 - 0.5),
            lambda v: inverse_log_erfc(-((v + 0.5) ** -4)) - (v + 0.5) ** -2,
            lambda v: (v + 0.5) ** 2,
            0.3,
            kind,
        )
    yield Fit(
        "lgamma",
        "lgamma(2 + t) = (1 - Euler's constant) t + t^2 P(t)",
        (-0.5, 0.5),
        lambda t: (mp.loggamma(2 + t) - (1 - mp.euler) * t) / t**2,
        lambda t: abs(t) * 4,
        0.3,
    )
    yield Fit(
        "stirling",
        "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi)/2 + P(1/x^2) / x",
        (0, mp.mpf(1) / 64),
        lambda z: stirling_remainder(1 / mp.sqrt(z)) / mp.sqrt(z),
        mp.sqrt,
        0.05,
    )


def stirling_remainder(x: Real) -> Real:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


class Samples:
    def __init__(self, fit: Fit) -> None:
        low, high = map(mp.mpf, fit.interval)
        angles = [mp.pi * (k + 0.5) / NODES for k in range(NODES)]
        self.points = [(low + high + (high - low) * mp.cos(angle)) / 2 for angle in angles]
        self.values = [fit.function(v) for v in self.points]
        self.weights = [fit.weight(v) for v in self.points]
        self.powers = [[mp.mpf(1)] * NODES]
        for _ in range(80):
            self.powers.append([p * v for p, v in zip(self.powers[-1], self.points, strict=True)])

    def errors(self, coefficients: list[Real]) -> list[Real]:
        rows = zip(self.points, self.values, self.weights, strict=True)
        return [abs(w * (mp.polyval(coefficients[::-1], v) - y)) for v, y, w in rows]

    def solve(self, count: int, emphasis: list[Real], fixed: list[Real]) -> list[Real]:
        """The least-squares polynomial of `count` terms that starts with `fixed`."""
        weights = [e * w * w for e, w in zip(emphasis, self.weights, strict=True)]
        values = [w * y for w, y in zip(weights, self.values, strict=True)]
        moments = [mp.fdot(weights, self.powers[k]) for k in range(2 * count)]
        free = range(len(fixed), count)
        right = [mp.fdot(values, self.powers[i]) - mp.fdot(fixed, moments[i:]) for i in free]
        left = mp.matrix([[moments[i + j] for j in free] for i in free])
        return fixed + list(mp.lu_solve(left, right))


def shortest_polynomial(fit: Fit, precision: int) -> list[Real]:
    samples, unit = Samples(fit), mp.mpf(2) ** -precision
    for count in range(2, 40):
        emphasis = [mp.mpf(1)] * NODES
        if max(samples.errors(samples.solve(count, emphasis, []))) > 8 * fit.target * unit:
            continue
        for _ in range(8):
            errors = samples.errors(samples.solve(count, emphasis, []))
            emphasis = [e * error / max(errors) for e, error in zip(emphasis, errors, strict=True)]
        chosen: list[Real] = []
        for index in range(count):
            chosen.append(rounded(samples.solve(count, emphasis, chosen)[index], precision))
        if max(samples.errors(chosen)) <= fit.target * unit:
            return chosen
    raise ValueError(f"no polynomial for {fit.name} meets its target")


def literal(value: Real) -> str:
    fraction, exponent = float(value).hex().split("p")
    return f"{fraction.rstrip('0').rstrip('.')}p{exponent}"


def print_array(declaration: str, items: list[str], per_line: int) -> None:
    print(f"  static constexpr {declaration} = {{")
    for start in range(0, len(items), per_line):
        print("      " + ", ".join(items[start : start + per_line]) + ",")
    print("  };")


def print_format(kind: str, precision: int, piece_bits: int) -> None:
    print(f"\ntemplate <> struct Fitted<{kind}> {{")
    per_line = 5 if kind == "f32" else 3
    constants = {
        "ln2": mp.ln2,
        "ln10": mp.ln10,
        "log2_e": 1 / mp.ln2,
        "log10_e": 1 / mp.ln10,
        "log10_2": mp.log10(2),
        "pi": mp.pi,
        "half_pi": mp.pi / 2,
        "two_thirds": mp.mpf(2) / 3,
        "lgamma_slope": 1 - mp.euler,
        "stirling_offset": (mp.log(2 * mp.pi) - 1) / 2,
    }
    for name, exact in constants.items():
        value, head = rounded(exact, precision), rounded(exact, precision // 2)
        parts = [value, rounded(exact - value, precision), head, rounded(exact - head, precision)]
        print_array(f"Constant<{kind}> {name}", [literal(part) for part in parts], 4)
    pieces: list[Real] = []
    for bits in [piece_bits] * 4 + [precision]:
        pieces.append(rounded(mp.pi / 2 - sum(pieces), bits))
    print("  // These sum to pi/2. Below the limit, multiples of all but the last are exact.")
    print_array(f"{kind} half_pi_pieces[]", [literal(piece) for piece in pieces], per_line)
    print(f"  static constexpr {kind} reduction_limit = 0x1p{precision - piece_bits};")
    for fit in fits():
        if fit.only_for in ("", kind):
            coefficients = shortest_polynomial(fit, precision)
            print(f"  // {fit.meaning}")
            print_array(f"{kind} {fit.name}[]", [literal(c) for c in coefficients], per_line)
    print("};")


def main() -> None:
    print(
        "// Written by tools/fit.py; change that instead. Polynomials list their lowest term first."
    )
    print('#pragma once\n\n#include "pair.h"\n\n// clang-format off')
    print("template <class T> struct Fitted;")
    print_format("f32", 24, 9)
    print_format("f64", 53, 23)
    with mp.workprec(1400):
        words = [int(mp.ldexp(2 / mp.pi, 32 * k)) % 2**32 for k in range(39)]
    print("\n// The bits of 2/pi. The binary point follows the first word.")
    print("static const __attribute__((address_space(4))) u32 two_over_pi[] = {")
    for start in range(0, len(words), 8):
        print("    " + ", ".join(f"{word:#010x}" for word in words[start : start + 8]) + ",")
    print("};")


if __name__ == "__main__":
    main()
