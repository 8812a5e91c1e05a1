"""GGML's quantised blocks: random ones, with the numbers that they stand for."""

import numpy as np

from corpora.harness import Array

# A scale is `d`, and the scale of an offset `m`.
D, M = ("d", "<f2"), ("m", "<f2")
FIELDS: dict[str, list[tuple[str, str]]] = {
    "q4_0": [D, ("low", "16u1")],
    "q4_1": [D, M, ("low", "16u1")],
    "q5_0": [D, ("high", "4u1"), ("low", "16u1")],
    "q5_1": [D, M, ("high", "4u1"), ("low", "16u1")],
    "q8_0": [D, ("low", "32i1")],
    "q8_1": [D, ("sum", "<f2"), ("low", "32i1")],
    "q2_K": [("scales", "16u1"), ("low", "64u1"), D, M],
    "q3_K": [("high", "32u1"), ("low", "64u1"), ("scales", "12u1"), D],
    "q4_K": [D, M, ("scales", "12u1"), ("low", "128u1")],
    "q5_K": [D, M, ("scales", "12u1"), ("high", "32u1"), ("low", "128u1")],
    "q6_K": [("low", "128u1"), ("high", "64u1"), ("scales", "16i1"), D],
    "q8_K": [("d", "<f4"), ("low", "256i1"), ("sums", "16i2")],
}


def random_blocks(random: np.random.Generator, form: str, count: int) -> tuple[Array, Array]:
    """The bytes and the values of `count` numbers. Scales are powers of two, so nothing rounds."""
    dtype = np.dtype(FIELDS[form])
    length = count // (256 if form.endswith("K") else 32)
    blocks = random.integers(256, size=length * dtype.itemsize, dtype=np.uint8).view(dtype)
    for name in ("d", "m"):
        if name in dict(FIELDS[form]):
            blocks[name] = 2.0 ** random.integers(-6, -3, length)
    if form == "q8_1":
        blocks["low"] //= 16
        blocks["sum"] = blocks["low"].sum(1) * blocks["d"]
    return blocks.view(np.uint8), _values(form, blocks).ravel()


def _unpack(packed: Array, run: int, bits: int) -> Array:
    """Each `run` of bytes holds that many numbers in its low bits, as many in the next, and on."""
    runs = packed.astype(int).reshape(len(packed), -1, 1, run)
    fields: Array = runs >> np.arange(0, 8, bits)[:, None] & (1 << bits) - 1
    return fields.reshape(len(packed), -1)


def _values(form: str, blocks: Array) -> Array:
    d, low = blocks["d"].astype(float)[:, None], blocks["low"]
    m = blocks["m"].astype(float)[:, None] if M in FIELDS[form] else 0
    if form.startswith("q8"):
        return np.asarray(d * low)
    if not form.endswith("K"):
        q = _unpack(low, 16, 4) + (16 * _unpack(blocks["high"], 1, 1) if form[1] == "5" else 0)
        return np.asarray(d * (q - {"q4_0": 8, "q5_0": 16}.get(form, 0)) + m)

    packed = blocks["scales"].astype(int)
    offsets = np.zeros_like(d)
    if form == "q2_K":
        q, scales, offsets = _unpack(low, 32, 2), packed & 15, packed >> 4
    elif form == "q3_K":
        q = _unpack(low, 32, 2) + 4 * _unpack(blocks["high"], 32, 1) - 4
        scales = _unpack(packed[:, :8], 8, 4) + 16 * _unpack(packed[:, 8:], 4, 2) - 32
    elif form == "q6_K":
        q, scales = _unpack(low, 64, 4) + 16 * _unpack(blocks["high"], 32, 2) - 32, packed
    else:
        q = _unpack(low, 32, 4) + (16 * _unpack(blocks["high"], 32, 1) if form == "q5_K" else 0)
        first, second, rest = np.split(packed, 3, axis=1)
        scales = np.hstack([first & 63, rest & 15 | first >> 6 << 4])
        offsets = np.hstack([second & 63, rest >> 4 | second >> 6 << 4])
    groups = q.reshape(*scales.shape, -1)
    return np.asarray((d * scales)[..., None] * groups - (m * offsets)[..., None])
