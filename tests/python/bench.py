"""Times calls from Python: what they add to the C++ ones, and 4K frames beside cv2 and CuPy's ndimage."""

import argparse
import functools
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

import halotile as ht

FRAME = (2160, 3840, 3)
Call = Callable[[], object]


class Case(NamedTuple):
    """Each call takes its module, the image and the output."""

    name: str
    halotile: Callable[..., object]
    cv2: Callable[[Any, Any, Any], object]
    ndimage: Callable[[Any, Any, Any], object]


def gaussian(side: int) -> Case:
    sigma = (side - 1) / 6
    return Case(
        f"gaussian {side}",
        functools.partial(ht.gaussian, sigma=sigma, size=side),
        lambda cv2, image, out: cv2.GaussianBlur(image, (side, side), sigma, out),
        lambda ndi, image, out: ndi.gaussian_filter(image, (sigma, sigma, 0), 0, out, "mirror", truncate=3),
    )


def box(side: int) -> Case:
    return Case(
        f"box {side}",
        functools.partial(ht.box, size=side),
        lambda cv2, image, out: cv2.blur(image, (side, side), out),
        lambda ndi, image, out: ndi.uniform_filter(image, (side, side, 1), out, "mirror"),
    )


def correlate(side: int) -> Case:
    kernel = np.random.default_rng(0).random((side, side), np.float32)
    kernel /= kernel.sum()

    @functools.cache
    def on_gpu() -> Any:
        import cupy

        return cupy.asarray(kernel[..., None])

    return Case(
        f"correlate {side}",
        functools.partial(ht.correlate, kernel=kernel),
        lambda cv2, image, out: cv2.filter2D(image, -1, kernel, out),
        lambda ndi, image, out: ndi.correlate(image, on_gpu(), out, "mirror"),
    )


def dilate(side: int) -> Case:
    square = np.ones((side, side), np.uint8)
    return Case(
        f"dilate {side}",
        functools.partial(ht.dilate, size=side),
        lambda cv2, image, out: cv2.dilate(image, square, out),
        lambda ndi, image, out: ndi.maximum_filter(image, (side, side, 1), output=out, mode="nearest"),
    )


def median(side: int) -> Case:
    return Case(
        f"median {side}",
        functools.partial(ht.median, size=side),
        lambda cv2, image, out: cv2.medianBlur(image, side, out),
        lambda ndi, image, out: ndi.median_filter(image, (side, side, 1), output=out, mode="nearest"),
    )


CASES = [
    *(make(side) for make in (gaussian, box, correlate, dilate) for side in (5, 15)),
    median(3),
    median(5),
]


def noise(shape: Sequence[int]) -> Any:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def seconds(calls: Sequence[Call], wait: Call = lambda: None, rounds: int = 7) -> float:
    """For one call, in the best of several rounds of all."""
    best = float("inf")
    for _ in range(rounds + 1):
        start = time.perf_counter()
        for call in calls:
            call()
        wait()
        best = min(best, time.perf_counter() - start)
    return best / len(calls)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def overhead(arrays: dict[str, Callable[[Any], Any]], wait: Call = lambda: None) -> None:
    """An empty batch takes every step of a call but the C++ run."""
    print_head("array", "call", "empty batch, us", "8x8 RGB, us")
    pipeline, kernel = ht.Pipeline(ht.Gaussian(1)), np.ones((3, 3))
    calls: dict[str, Callable[[Any, Any], object]] = {
        "`pipeline(image)`": lambda image, out: pipeline(image),
        "`pipeline(image, out=out)`": lambda image, out: pipeline(image, out=out),
        "`gaussian(image, sigma=1)`": lambda image, out: ht.gaussian(image, sigma=1),
        "`correlate(image, kernel)`": lambda image, out: ht.correlate(image, kernel),
    }
    for library, convert in arrays.items():
        pairs = [(convert(noise(shape)), convert(noise(shape))) for shape in ((0, 8, 8, 3), (8, 8, 3))]
        for name, call in calls.items():
            times = [seconds([functools.partial(call, *pair)] * 500, wait, 30) for pair in pairs]
            print_row(library, name, *(f"{each * 1e6:.1f}" for each in times))


def beside_cv2(threads: int) -> None:
    import cv2

    cv2.setNumThreads(threads)
    image, out = noise(FRAME), noise(FRAME)
    seconds(
        [functools.partial(ht.median, image, 5, out=out, device="cpu", threads=threads)] * 20
    )  # Starts threads.
    print_head(f"{threads} thread(s)", "halotile, ms", f"cv2 {cv2.__version__}, ms", "ratio")
    for case in CASES:
        ours = seconds([functools.partial(case.halotile, image, out=out, device="cpu", threads=threads)])
        theirs = seconds([functools.partial(case.cv2, cv2, image, out)])
        print_row(case.name, f"{ours * 1e3:.2f}", f"{theirs * 1e3:.2f}", f"{theirs / ours:.1f}")


def beside_cupy() -> None:
    import cupy
    import torch
    from cupyx.scipy import ndimage

    wait = cupy.cuda.runtime.deviceSynchronize
    overhead({"CuPy": cupy.asarray, "PyTorch, GPU": lambda image: torch.from_numpy(image).cuda()}, wait)
    # More than the GPU's cache holds.
    frames = [(cupy.asarray(noise(FRAME)), cupy.empty(FRAME, np.uint8)) for _ in range(8)]
    print_head(ht.gpus()[0].name, "halotile, us", f"CuPy {cupy.__version__}, us", "ratio")
    for case in CASES:
        ours = seconds([functools.partial(case.halotile, image, out=out) for image, out in frames] * 8, wait)
        theirs = seconds([functools.partial(case.ndimage, ndimage, *pair) for pair in frames], wait, 3)
        print_row(case.name, f"{ours * 1e6:.1f}", f"{theirs * 1e6:.0f}", f"{theirs / ours:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part", choices=["numpy", "torch", "cv2", "gpu"], help="The first two time calls alone"
    )
    parser.add_argument("--threads", type=int, default=1, help="For cv2")
    arguments = parser.parse_args()
    if arguments.part == "numpy":
        overhead({"NumPy": np.asarray})
    elif arguments.part == "torch":
        import torch

        overhead({"PyTorch, CPU": torch.from_numpy})
    elif arguments.part == "cv2":
        beside_cv2(arguments.threads)
    else:
        beside_cupy()


if __name__ == "__main__":
    main()
