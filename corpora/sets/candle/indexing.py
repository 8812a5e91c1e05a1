"""indexing.cu and sort.cu. An indexed array's axes are the left, the indexed and the right."""

import numpy as np

from corpora.sets.candle.kernel import TYPE, Checks, Kernel, cast, expect, layout, wide, zeros

checks = Checks()
LEFT, ENTRIES, IDS, RIGHT = 5, 11, 4, 23


@checks.of(f"is_{TYPE}_{TYPE}")
def index_select(kernel: Kernel, index: str, kind: str) -> None:
    x, out = kernel.numbers((LEFT, ENTRIES, RIGHT), kind), zeros((LEFT, IDS, RIGHT), kind)
    ids = cast(kernel.random.integers(ENTRIES, size=IDS), index)
    wanted = wide(x)[:, ids]
    # The largest index selects zeros.
    ids[1], wanted[:, 1] = np.iinfo(ids.dtype).max, 0
    kernel.launch(2, 96, out.size, 3, layout(x), ids, x, out, LEFT, ENTRIES, IDS, RIGHT)
    expect(out, wanted, kind)


@checks.of(f"gather_{TYPE}_{TYPE}")
def gather(kernel: Kernel, index: str, kind: str) -> None:
    x, out = kernel.numbers((LEFT, ENTRIES, RIGHT), kind), zeros((LEFT, IDS, RIGHT), kind)
    ids = cast(kernel.random.integers(ENTRIES, size=out.shape), index)
    kernel.launch(2, 96, out.size, ids, x, out, LEFT, ENTRIES, IDS, RIGHT)
    expect(out, np.take_along_axis(wide(x), ids, 1), kind)


@checks.of(f"(ia|sa|s)_{TYPE}_{TYPE}")
def scatter(kernel: Kernel, name: str, index: str, kind: str) -> None:
    x, out = kernel.whole((LEFT, IDS, RIGHT), kind, 3), kernel.whole((LEFT, ENTRIES, RIGHT), kind)
    ids = cast(kernel.random.integers(ENTRIES, size=IDS if name == "ia" else x.shape), index)
    wanted, (left, right) = wide(out), np.indices((LEFT, RIGHT))
    for j in range(IDS):
        place = left, ids[j] if name == "ia" else ids[:, j], right
        wanted[place] = wide(x)[:, j] + (0 if name == "s" else wanted[place])
    count = [IDS] if name == "ia" else []
    kernel.launch(2, 32, ids, *count, x, out, LEFT, IDS, ENTRIES, RIGHT)
    expect(out, wanted, kind)


@checks.of(f"asort_(asc|desc)_{TYPE}")
def argsort(kernel: Kernel, order: str, kind: str) -> None:
    x = cast([kernel.random.permutation(200) for _ in range(3)], kind)
    out = zeros(x.shape, "u32")
    kernel.launch(3, 128, x, out, 200, 256, shared=4 * 256)
    expect(out, np.argsort(wide(x) if order == "asc" else -wide(x)), "u32")
