"""Draws the Mandelbrot set with a CUDA kernel, on the CPU.

python mandelbrot.py mandelbrot.png
"""

import struct
import sys
import time
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import anywarp

SOURCE = r"""
__device__ unsigned char shade(float phase) { return 135 + 115 * cosf(phase); }

__global__ void mandelbrot(uchar3 *pixels, int2 size, float2 centre, float step, int limit)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= size.x || y >= size.y)
        return;
    float cr = centre.x + step * (x - size.x / 2), ci = centre.y + step * (y - size.y / 2);
    float zr = 0, zi = 0;
    int n = 0;
    for (; n < limit && zr * zr + zi * zi < 256; n++) {
        float next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
    }
    // How far past the bound it landed smooths the steps between counts.
    float phase = 2.6f + 0.9f * sqrtf(n + 2 - log2f(log2f(zr * zr + zi * zi)) + 1);
    pixels[y * size.x + x] = n == limit
        ? make_uchar3(0, 0, 0)
        : make_uchar3(shade(phase), shade(phase + 0.6f), shade(phase + 1.2f));
}
"""


def draw(width: int, height: int) -> NDArray[np.uint8]:
    kernel = anywarp.Module(SOURCE).kernel("mandelbrot")
    pixels = np.empty((height, width, 3), np.uint8)
    grid = ((width + 31) // 32, (height + 7) // 8)
    kernel(grid, (32, 8), (pixels, (width, height), (-0.6, 0), 3.2 / width, anywarp.const(500)))
    return pixels


def as_png(pixels: NDArray[np.uint8]) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    height, width, _ = pixels.shape
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


if __name__ == "__main__":
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "mandelbrot.png")
    start = time.perf_counter()
    picture = draw(1200, 900)
    print(f"drew {path} in {1e3 * (time.perf_counter() - start):.0f} ms, the compile included")
    path.write_bytes(as_png(picture))
