"""Runs the Python examples, and the programs in the manual."""

import re
import runpy
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "examples"


def run(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    return runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_the_picture(monkeypatch, tmp_path):
    run(monkeypatch, "mandelbrot.py", tmp_path / "set.png")
    png = (tmp_path / "set.png").read_bytes()
    width, height = struct.unpack_from(">II", png, 16)
    rows = np.frombuffer(zlib.decompress(png[png.index(b"IDAT") + 4 :]), np.uint8)
    is_black = ~rows.reshape(height, -1)[:, 1:].reshape(height, width, 3).any(axis=2)
    # The set's area is about 1.507, and the view is 3.2 wide.
    assert is_black.sum() * (3.2 / width) ** 2 == pytest.approx(1.507, abs=0.03)
    assert is_black[height // 2, width // 2]
    assert not is_black[0].any()


def test_the_pytorch_operation(monkeypatch, capsys):
    import torch

    example = run(monkeypatch, "torch_operation.py")
    assert "agree" in capsys.readouterr().out
    x = torch.randn(70, 3, generator=torch.Generator().manual_seed(1)).T.requires_grad_()
    ours, theirs = example["softmax"](x), torch.softmax(x, -1)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y[0, 0], x) for y in (ours, theirs)))


def test_the_pytest_suite(tmp_path):
    def outcome(directory, *options):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
        done = subprocess.run(
            [*command, directory / "test_scan.py"], capture_output=True, text=True, check=False
        )
        return done.stdout

    assert re.search(r"^\d+ passed in", outcome(EXAMPLES), re.MULTILINE)
    # It finds a race that a GPU may well hide.
    suite = (EXAMPLES / "test_scan.py").read_text()
    assert suite.count("__syncthreads();") == 1
    (tmp_path / "test_scan.py").write_text(suite.replace("__syncthreads();", ""))
    assert "CheckError" in outcome(tmp_path, "-x")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/cupy.md"])
def test_a_pages_programs_run_and_the_first_prints_what_it_says(capsys, page):
    program, *sequels = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    exec(program, names := {})  # noqa: S102
    assert capsys.readouterr().out.strip() == re.search(r"print\(.*\)  # (.*)", program)[1]
    for sequel in sequels:
        exec(sequel, names)  # noqa: S102
