"""Times every step on the CPU, from Python and as a process, on RGB from 64x64 to ten 4K frames."""

import functools
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from bench import noise, print_head, print_row, seconds

import halotile as ht

SIZES = [(64, 64), (751, 1001), (2161, 3841), (6830, 12150)]


def first_examples(program: str) -> dict[str, list[str]]:
    manual = subprocess.check_output([program, "help", "--markdown"], text=True)
    examples: dict[str, list[str]] = {}
    for name, argument in re.findall(r"^halotile in\.png --(\S+) ?(.*) -o ", manual.replace("'", ""), re.M):
        examples.setdefault(name, [argument] if argument else [])
    return examples


def process(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes. GNU time forks from a small process, whose size would count too."""
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], stderr=subprocess.PIPE, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1e3


def main(program: str, folder: Path) -> None:
    images = [noise((*size, 3)) for size in SIZES]
    for number, image in enumerate(images):
        np.save(folder / f"{number}.npy", image)
    sizes = [f"{width}x{height}" for height, width in SIZES]
    print_head("step", *(f"{size}: Python ms, process ms, MB" for size in sizes))
    for name, argument in first_examples(program).items():
        pipeline = ht.Pipeline(ht.Step.parse(name, *argument))
        cells = []
        for number, image in enumerate(images):
            call = functools.partial(pipeline, image, out=pipeline(image, device="cpu"), device="cpu")
            files = [f"{folder}/{number}.npy", "-o", f"{folder}/out.npy"]
            took, megabytes = process([program, "--device", "cpu", *files, f"--{name}", *argument])
            os.remove(files[-1])
            cells.append(f"{seconds([call], rounds=1) * 1e3:.3f}, {took * 1e3:.0f}, {megabytes:.0f}")
        print_row(name, *cells)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
