"""NumPy arrays of every layout, in and out."""

import multiprocessing
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from typing import Any

import numpy as np
import pytest
from support import DTYPES, EXAMPLES, LOPSIDED, ROOT, Pixels, assert_same, noise

import halotile as ht

PER_CHANNEL = ht.Pipeline(ht.Correlate([[1, 2, 0], [0, -3, 5]], type="f32"), ht.Median(3))


def misaligned(image: Pixels) -> Pixels:
    records = np.zeros(image.shape, [("pad", np.uint8), ("sample", image.dtype)])
    records["sample"] = image
    return records["sample"]


def read_only(image: Pixels) -> Pixels:
    return np.frombuffer(image.tobytes(), image.dtype).reshape(image.shape)


WRITABLE_VIEWS: dict[str, Callable[[Pixels], Pixels]] = {
    "crop": lambda image: image[3:-2, 5:-1],
    "every other": lambda image: image[::2, ::3],
    "upside down": lambda image: image[::-1],
    "mirrored": lambda image: image[:, ::-1],
    "bgr": lambda image: image[..., ::-1],
    "transposed": lambda image: image.swapaxes(0, 1),
    "fortran": np.asfortranarray,
    "one channel": lambda image: image[..., 1],
    "one row": lambda image: image[4][None],
    "one column": lambda image: image[:, 4:5],
    "misaligned": misaligned,
}
VIEWS = WRITABLE_VIEWS | {
    "read-only": read_only,
    "broadcast": lambda image: np.broadcast_to(image[:1, :, :1], image.shape),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("view", VIEWS)
def test_a_view_gives_what_its_copy_does(view: str, dtype: str) -> None:
    image = VIEWS[view](noise(37, 45, 3, dtype=dtype))
    before = image.copy()
    result = LOPSIDED(image)
    assert_same(result, LOPSIDED(before))
    assert_same(image, before)
    assert result.flags.c_contiguous
    assert result.flags.writeable


@pytest.mark.parametrize("view", WRITABLE_VIEWS)
def test_out_may_be_a_view_and_nothing_around_it_changes(view: str) -> None:
    canvas = np.zeros((37, 45, 3), np.float32)
    out = WRITABLE_VIEWS[view](canvas)
    image = noise(*out.shape)
    assert LOPSIDED(image, out=out) is out
    assert_same(out, LOPSIDED(image))
    out[...] = 0
    assert not canvas.any()


@pytest.mark.parametrize(
    "pipeline", [LOPSIDED, PER_CHANNEL, ht.Pipeline(ht.Gray()), ht.Pipeline(ht.Normalize())]
)
@pytest.mark.parametrize("layout", ["".join(letters) for letters in permutations("NHWC")])
def test_axes_may_come_in_any_order(layout: str, pipeline: ht.Pipeline) -> None:
    images = noise(5, 20, 30, 3) // np.array([1, 2, 3], np.uint8)
    expected = np.stack([pipeline(image, layout="HWC") for image in images])
    axes = ["NHWC".index(letter) for letter in layout]
    assert_same(pipeline(images.transpose(axes).copy(), layout=layout), expected.transpose(axes))


@pytest.mark.parametrize(("channels", "dtype"), [(2, "uint8"), (3, "uint8"), (4, "float32")])
@pytest.mark.parametrize(("name", "example"), EXAMPLES)
def test_planes_give_what_pixels_do(
    name: str, example: str, channels: int, dtype: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(ROOT)
    pipeline = ht.Pipeline(ht.Step.parse(name, example))
    image = noise(150, 200, channels, dtype=dtype) // np.arange(1, channels + 1, dtype=dtype)
    assert_same(pipeline(image.transpose(2, 0, 1).copy()).transpose(1, 2, 0), pipeline(image, layout="HWC"))


def test_planes_keep_their_alpha() -> None:
    image = noise(20, 30, 4)
    planes = ht.box(image.transpose(2, 0, 1).copy(), 3, alpha=True)
    assert_same(planes.transpose(1, 2, 0), ht.box(image, 3, alpha=True))


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        ((9, 8), "HW"),
        ((3, 8, 4), "HWC"),
        ((3, 9, 8), "CHW"),
        ((6, 9, 8, 2), "NHWC"),
        ((2, 6, 3, 9, 8), "NNCHW"),
    ],
)
def test_the_layout_is_guessed_from_the_channels(shape: tuple[int, ...], layout: str) -> None:
    assert_same(LOPSIDED(noise(*shape)), LOPSIDED(noise(*shape), layout=layout))


def test_several_axes_of_images() -> None:
    images = noise(2, 3, 9, 8)[::-1]
    expected = np.array([[LOPSIDED(image) for image in row] for row in images])
    assert_same(LOPSIDED(images, layout="NNHW"), expected)


def test_only_a_lone_hwc_image_loses_its_channel_axis() -> None:
    assert ht.gray(noise(9, 8, 3)).shape == (9, 8)
    assert ht.gray(noise(9, 8, 3), layout="HWC").shape == (9, 8, 1)
    assert ht.gray(noise(9, 8, 1)).shape == (9, 8, 1)
    assert ht.gray(noise(3, 9, 8)).shape == (1, 9, 8)
    assert ht.gray(noise(2, 9, 8, 3)).shape == (2, 9, 8, 1)


def test_an_empty_batch_gives_an_empty_batch() -> None:
    assert_same(LOPSIDED(noise(0, 9, 8, 3)), np.empty((0, 9, 8, 3), np.float32))


@pytest.mark.parametrize(
    "place",
    [
        lambda memory: (memory[0], memory[0]),
        lambda memory: (memory[0, :, 2:], memory[0, :, :-2]),
        lambda memory: (memory[0], memory[0, ::-1]),
        lambda memory: (memory, memory),
        lambda memory: (memory, memory[::-1]),
        lambda memory: (memory, memory[:, ::-1]),
        lambda memory: (memory[:-1], memory[1:]),
        lambda memory: (memory[::2], memory[1::2]),
    ],
)
def test_out_may_overlap_the_image(place: Callable[[Pixels], tuple[Pixels, Pixels]]) -> None:
    image, out = place(noise(4, 3, 20, 30))
    expected = ht.box(image.copy(), 5)
    assert ht.box(image, 5, out=out) is out
    assert_same(out, expected)


@pytest.mark.parametrize(
    "dtype", ["float64", "float16", "int8", "int64", "bool", "complex64", ">u2", "object"]
)
def test_another_dtype_is_a_type_error_that_names_it(dtype: str) -> None:
    odd = np.zeros((4, 4), dtype)
    with pytest.raises(TypeError, match=f"{dtype}, but must be uint8, uint16, int16 or float32"):
        ht.box(odd, 3)
    with pytest.raises(TypeError, match=dtype):
        ht.box(noise(4, 4), 3, out=odd)


@pytest.mark.parametrize(
    ("image", "options", "error", "words"),
    [
        ([[1, 2]], {}, TypeError, "list. Try numpy.asarray"),
        (None, {}, TypeError, "NoneType"),
        (np.ma.masked_less(noise(4, 4), 99), {}, TypeError, "mask"),
        (noise(5), {}, ValueError, r"\(5,\)"),
        (noise(), {}, ValueError, r"\(\)"),
        (noise(0, 5), {}, ValueError, "5x0"),
        (noise(9, 8, 7), {}, ValueError, 'layout="NHW"'),
        (noise(9, 8, 7), {"layout": "HWC"}, ValueError, "7 channels"),
        (noise(9, 8, 3), {"layout": "HW"}, ValueError, "a letter for each axis"),
        (noise(9, 8, 3), {"layout": "HHW"}, ValueError, "one H"),
        (np.broadcast_to(np.uint8(0), (2**32 + 5, 5)), {}, ht.LimitExceeded, "1048576"),
        (np.broadcast_to(np.uint8(0), (2**20 + 1, 2**20)), {}, ht.LimitExceeded, "1048576"),
        (noise(9, 8), {"out": noise(8, 9)}, ValueError, r"\(8, 9\) of uint8, but the result is \(9, 8\)"),
        (noise(9, 8), {"out": noise(9, 8, dtype="f4")}, ValueError, "float32, but .* uint8"),
        (noise(9, 8), {"out": read_only(noise(9, 8))}, ValueError, "read-only"),
        (noise(9, 8), {"order": "grb"}, ValueError, "grb"),
        (noise(9, 8), {"device": "tpu"}, ValueError, "tpu"),
        (noise(9, 8), {"device": "cuda:99"}, ht.DeviceUnavailable, "no usable GPU"),
        (noise(9, 8), {"threads": -1}, ValueError, "threads is -1"),
    ],
)
def test_bad_calls_are_named(image: Any, options: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        ht.box(image, 3, **options)


def test_the_images_of_out_must_be_apart() -> None:
    out = np.lib.stride_tricks.as_strided(noise(9, 8, 3), (2, 9, 8, 3), (0, 24, 3, 1))
    with pytest.raises(ValueError, match="overlap"):
        ht.box(noise(2, 9, 8, 3), 3, out=out)


@pytest.mark.parametrize("shape", [(6000, 8000, 3), (3, 6000, 8000)])
def test_neither_array_is_copied(shape: tuple[int, ...]) -> None:
    program = f"""
import numpy, halotile
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
image, out = numpy.ones((2, *{shape}), numpy.uint8)
image.flags.writeable = False
before = peak()
halotile.gaussian(image[:, 1:], 2, out=out[:, 1:], device="cpu", threads=1)
print((peak() - before) / image.nbytes)
"""
    assert float(subprocess.check_output([sys.executable, "-c", program])) < 0.2


def test_no_reference_to_an_array_is_left() -> None:
    image, out = noise(9, 8), noise(9, 8)
    before = sys.getrefcount(image), sys.getrefcount(out)
    ht.box(image, 3, out=out)
    with pytest.raises(ValueError, match="the result is"):
        ht.sobel(image, "x", out=out)
    assert (sys.getrefcount(image), sys.getrefcount(out)) == before


def test_the_gil_is_released() -> None:
    image, out = noise(2, 1000, 1000)
    pipeline = ht.Pipeline(ht.Median(9))
    interrupted, calls_left = False, 1000

    def filter_until_interrupted() -> None:
        nonlocal calls_left
        while calls_left > 0 and not interrupted:
            pipeline(image, out=out, threads=1)
            calls_left -= 1

    interval = sys.getswitchinterval()
    sys.setswitchinterval(3600)  # This thread now runs only when the other lets it.
    try:
        thread = threading.Thread(target=filter_until_interrupted)
        thread.start()
        interrupted = True
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert calls_left > 0


def test_threads_share_pipelines() -> None:
    image = noise(100, 120, 3)
    sizes = list(range(1, 40)) * 4
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda size: LOPSIDED(ht.box(image, size)), sizes))
    for size, result in zip(sizes, results, strict=True):
        assert_same(result, LOPSIDED(ht.box(image, size)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_filter() -> None:
    image = noise(1000, 1000, 3)
    expected = LOPSIDED(image, device="cpu")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(LOPSIDED, [image], {"device": "cpu"}).get(120), expected)
