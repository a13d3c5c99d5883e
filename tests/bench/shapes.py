"""GEMM shapes: of real workloads, and random ones of the kinds that are apt to be slow."""

import random
from collections.abc import Iterator

Shape = tuple[int, int, int]

# None of these took part in fitting the cost model. The first ten are from Baidu's DeepBench, and
# the next nine are layers of Llama 3, Qwen 2.5 and GPT-2.
WORKLOADS = [
    *[(1760, 16, 1760), (2560, 64, 2560), (35, 8457, 2560), (5124, 700, 2048), (7680, 1, 2560)],
    *[(512, 8, 500000), (1024, 700, 512), (3072, 128, 1024), (6144, 32, 2048), (4608, 1500, 1536)],
    *[(1, 14336, 4096), (8, 4096, 14336), (32, 6144, 4096), (128, 18944, 3584), (384, 3584, 3584)],
    *[(640, 10240, 8192), (1024, 2304, 768), (2048, 768, 3072), (2048, 4096, 4096)],
    *[(side, side, side) for side in [256, 512, 1024, 1536, 3000]],
]

# The base-2 logarithms between which m, n and k lie.
KINDS = {
    "few rows": [(0, 6), (9, 15), (8, 14)],
    "few columns": [(9, 15), (0, 6), (8, 14)],
    "deep": [(0, 9), (0, 9), (13, 20)],
    "shallow": [(8, 13.5), (8, 13.5), (0, 7)],
    "small": [(6, 10), (6, 10), (6, 11)],
    "a few waves": [(8.5, 12), (8.5, 12), (7, 12)],
    "any": [(3, 14.5), (3, 14.5), (4, 16)],
}
MIN_FLOP = 20e6
MAX_ELEMENTS = 2**26  # in a matrix


def padded(shape: Shape, multiple: int) -> Shape:
    """cuBLAS is at its best only if rows are multiples of 16 bytes."""
    m, n, k = shape
    return m, n + -n % multiple, k + -k % multiple


def random_shapes(count: int, seed: int, max_flop: float, multiple: int = 1) -> Iterator[Shape]:
    """Takes the kinds in turn. n and k are multiples of `multiple`; at 1, a third are unaligned."""
    chance = random.Random(seed)
    kinds = list(KINDS.values())
    while count > 0:
        step = chance.choice([1, 1, 8, 8, 64, 256])
        wanted = [round(2 ** chance.uniform(*bits)) for bits in kinds[count % len(kinds)]]
        m, n, k = (round(side / step) * step if side > step else side for side in wanted)
        m, n, k = padded((m, n, k), multiple)
        if MIN_FLOP <= 2 * m * n * k <= max_flop and max(m * n, m * k, n * k) <= MAX_ELEMENTS:
            count -= 1
            yield m, n, k


def vector_shapes(count: int, seed: int) -> Iterator[Shape]:
    """Matrix-vector products, with m and n as 1 in turn."""
    chance = random.Random(seed)
    while count > 0:
        step = chance.choice([1, 8, 256])
        side, k = (-(-round(2 ** chance.uniform(4, 19)) // step) * step for _ in range(2))
        if 2 * side * k >= MIN_FLOP and side * k <= MAX_ELEMENTS:
            count -= 1
            yield (1, side, k) if count % 2 else (side, 1, k)


def layer_shapes(count: int, seed: int) -> Iterator[Shape]:
    """Linear layers of transformers, whole or split over GPUs, at 1 to 4096 tokens."""
    chance = random.Random(seed)
    while count > 0:
        hidden = chance.choice([768, 1024, 2048, 2560, 3072, 3584, 4096, 5120, 7168, 8192])
        wide = (
            hidden * chance.choice([1, 1.25, 1.5, 2.7, 3, 3.5, 4, 7]) / chance.choice([1, 1, 2, 8])
        )
        n, k = chance.sample([hidden, -(-int(wide) // 128) * 128], 2)
        bits = chance.uniform(0, 12)
        m = 2 ** round(bits) if chance.random() < 0.6 else round(2**bits)
        if 2 * m * n * k >= MIN_FLOP and max(m * n, m * k, n * k) <= 2 * MAX_ELEMENTS:
            count -= 1
            yield m, n, k


def attention_shapes(count: int, seed: int, batch: int, layout: str) -> Iterator[Shape]:
    """Queries times keys for the layout nt, and scores times values for nn."""
    chance = random.Random(seed * 1000 + batch)
    while count > 0:
        keys = chance.choice([128, 200, 256, 384, 512, 1024, 2048, 4096])
        queries = chance.choice([keys, keys, keys, 1, 8, 128])
        head = chance.choice([64, 64, 80, 96, 128, 128, 256])
        elements = batch * keys * max(queries, head)
        if 2 * batch * queries * keys * head >= MIN_FLOP and elements <= 2 * MAX_ELEMENTS:
            count -= 1
            yield (queries, keys, head) if layout == "nt" else (queries, head, keys)


def mid_shapes(count: int, seed: int) -> Iterator[Shape]:
    """Sides of 256 to 2048; every other one is a cube."""
    chance = random.Random(seed)
    for i in range(count):
        step = chance.choice([8, 64, 256])
        m, n, k = (round(2 ** chance.uniform(8, 11) / step) * step for _ in range(3))
        yield (m, n, k) if i % 2 else (m, m, m)
