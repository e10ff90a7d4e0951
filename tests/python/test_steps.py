"""The functions and classes that come from the registry."""

import copy
import inspect
import pickle
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import DTYPES, EXAMPLES, ROOT, Pixels, assert_same, noise

import halotile as ht
from halotile import _core


@pytest.fixture(autouse=True)
def in_root(monkeypatch: pytest.MonkeyPatch) -> None:
    """The registry's examples may name files of the repository."""
    monkeypatch.chdir(ROOT)


def function_of(step: ht.Step) -> Any:
    return getattr(ht, step.name.replace("-", "_"))


def arguments_of(step: ht.Step) -> dict[str, Any]:
    return {name: getattr(step, name) for name in inspect.signature(type(step)).parameters}


@pytest.mark.parametrize(("name", "example"), EXAMPLES)
def test_example_gives_the_bytes_of_the_command_line(name: str, example: str, tmp_path: Path) -> None:
    image = noise(150, 200, 3)
    source, target = tmp_path / "in.npy", tmp_path / "out.npy"
    np.save(source, image)
    subprocess.run(["halotile", source, f"--{name}", *filter(None, [example]), "-o", target], check=True)

    step = ht.Step.parse(name, example)
    assert_same(function_of(step)(image, **arguments_of(step)), np.load(target))
    assert_same(ht.Pipeline(pickle.loads(pickle.dumps(step)))(image), np.load(target))


@pytest.mark.parametrize("info", _core.filters(), ids=lambda info: info.name)
def test_signature_and_docstring_follow_the_registry(info: _core.Filter) -> None:
    step = ht.Step.parse(info.name, info.examples[0])
    assert list(arguments_of(step)) == [each.name.replace("-", "_") for each in info.parameters]
    for thing in type(step), function_of(step):
        words = " ".join(thing.__doc__.split())
        assert all(each.summary in words for each in (info, *info.parameters))
    assert all(getattr(ht, alias) is function_of(step) for alias in info.aliases)


def windows(image: Pixels, width: int, height: int, **padding: Any) -> Pixels:
    margins = [(height // 2, (height - 1) // 2), (width // 2, (width - 1) // 2)]
    return sliding_window_view(np.pad(image, margins, **padding), (height, width))


def test_kernels_are_rows_and_pairs_are_x_then_y() -> None:
    image = noise(20, 30)
    kernel = np.array([[1, 2, 3], [-4, 5, 6]])
    sums = (windows(image, 3, 2, mode="reflect") * kernel).sum((2, 3)).astype(np.int16)
    for form in kernel, kernel.tolist(), np.asfortranarray(kernel, np.float32), "1 2 3; -4 5 6":
        assert_same(ht.correlate(image, form, type=np.int16), sums)
    assert_same(ht.correlate(image, [1, 0, 0], anchor=(2, 0), border="wrap"), np.roll(image, 2, axis=1))
    assert_same(ht.separable(image, ([1], [[1], [0], [0]]), border="wrap"), np.roll(image, 1, axis=0))
    assert_same(ht.dilate(image, (5, 3)), windows(image, 5, 3).max((2, 3)))
    mask = kernel % 2 == 1
    assert_same(
        ht.erode(image, (3, 2), shape=mask, border=("constant", 90)),
        windows(image, 3, 2, constant_values=90)[..., mask].min(2),
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_is_filtered_as_itself(dtype: str) -> None:
    image = noise(20, 30, dtype=dtype)
    assert_same(ht.median(image, 5), np.median(windows(image, 5, 5, mode="edge"), (2, 3)).astype(dtype))


def test_sizes_areas_and_matrices_of_steps_that_move_pixels() -> None:
    image = noise(20, 30, 3)
    assert ht.resize(image, (45, 10)).shape == (10, 45, 3)
    assert ht.resize(np.stack([image] * 2), (None, 40)).shape == (2, 40, 60, 3)
    assert ht.resize(image.transpose(2, 0, 1), "50%").shape == (3, 10, 15)
    assert ht.pyr_down(image, out=np.empty((10, 15, 3), np.uint8)).shape == (10, 15, 3)
    assert_same(ht.crop(image, (4, 2, 10, 7)), image[2:9, 4:14])
    assert_same(
        ht.crop(image, (-1, -2, 31, 22), border="wrap"), np.pad(image, [(2, 0), (1, 0), (0, 0)], "wrap")
    )
    assert_same(ht.rotate(image, 90, expand=True), np.rot90(image))
    shift = np.array([[1, 0, 3], [0, 1, -2], [0, 0, 1]])
    assert_same(ht.affine(image, shift[:2], border="wrap"), np.roll(image, (-2, 3), (0, 1)))
    assert_same(ht.perspective(image, shift * 0.5, border="wrap"), np.roll(image, (-2, 3), (0, 1)))


def test_a_map_is_an_array_or_two_and_is_copied() -> None:
    image = noise(300, 400, 3)
    y, x = np.mgrid[299:-1:-1, :400:2]
    both = np.dstack([x, y]).astype(np.float32)
    steps = [ht.Remap(both), ht.Remap((x, y)), pickle.loads(pickle.dumps(ht.Remap(both)))]
    assert_same(ht.remap(image, both), image[::-1, ::2])
    both[...] = 0
    assert (ht.remap(image, both) == image[0, 0]).all()
    assert len({*steps, ht.Remap(both)}) == 2
    for step in steps:
        assert not step.map.flags.writeable
        assert_same(ht.Pipeline(step)(image), image[::-1, ::2])


def test_a_type_has_several_spellings() -> None:
    assert len({ht.Convert(each) for each in ("f32", "float32", np.float32, np.dtype("f4"))}) == 1


def test_numbers_keep_every_bit() -> None:
    assert ht.Gaussian(0.1 + 0.2).sigma == 0.1 + 0.2
    assert ht.Gaussian(np.float32(0.1)).sigma == float(np.float32(0.1))
    assert ht.Correlate([[1 / 3, -1e-30]]).kernel == ((1 / 3, -1e-30),)
    assert ht.Box(np.array([4, 2])).size == (4, 2)


def test_alpha_order_and_light_reach_the_library() -> None:
    sprite = np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], np.uint8)
    assert ht.box(sprite, (2, 1), border="wrap", alpha=True)[0, 0].tolist() == [255, 0, 0, 128]
    assert ht.box(sprite, (2, 1), border="wrap")[0, 0].tolist() == [128, 128, 0, 128]
    assert ht.box(sprite[..., :3], (2, 1), border="wrap", linear=True)[0, 0].tolist() == [188, 188, 0]
    assert (ht.gray(sprite)[0, 0], ht.gray(sprite, order="bgr")[0, 0]) == (76, 29)
    assert ht.gray(sprite, alpha=True).shape == (1, 2, 2)


def test_a_function_sees_that_its_kernel_has_changed(tmp_path: Path) -> None:
    image = np.full((3, 3), 10, np.uint8)
    array, rows, file = np.ones((1, 1)), [[1]], tmp_path / "kernel.txt"
    for weight in 1, 2:
        array[0, 0] = rows[0][0] = weight
        file.write_text(f"{weight}\n")
        for kernel in array, rows, file, str(file), memoryview(array):
            assert ht.correlate(image, kernel)[0, 0] == 10 * weight


def test_a_pickle_holds_the_weights_of_a_file(tmp_path: Path) -> None:
    file = tmp_path / "kernel.txt"
    file.write_text("1 2\n3 4\n")
    pickled = pickle.dumps(ht.Pipeline(ht.Convolve(file), ht.Gray(), linear=True))
    file.unlink()
    assert pickle.loads(pickled) == ht.Pipeline(ht.Convolve([[1, 2], [3, 4]]), ht.Gray(), linear=True)


def test_pickles_of_equal_pipelines_share_one() -> None:
    first, second, other = (pickle.loads(pickle.dumps(ht.Pipeline(ht.Box(size)))) for size in (3, 3, 5))
    assert first is second is not other


def test_steps_and_pipelines_are_values() -> None:
    text = "Pipeline(Gaussian(sigma=2.0, border=('constant', 9.0)), Threshold(value='otsu'), linear=True)"
    pipeline = eval(text, vars(ht))
    assert repr(pipeline) == text
    assert len({pipeline, copy.deepcopy(pipeline), ht.Pipeline(*pipeline.steps)}) == 2
    assert ht.Erode(3) != ht.Dilate(3)
    with pytest.raises(AttributeError, match="immutable"):
        pipeline.steps[0].sigma = 3


def test_a_pipeline_knows_its_halo_and_output() -> None:
    pipeline = ht.Pipeline(ht.Gray(), ht.Box((4, 1)), ht.Sobel("x"))
    assert pipeline.halo((50, 60, 3), np.uint8) == ht.Halo(left=3, top=1, right=2, bottom=1)
    assert pipeline.output_of((50, 60, 3), np.uint8) == ((50, 60), np.int16)
    assert pipeline.output_of((7, 3, 50, 60), np.uint16) == ((7, 1, 50, 60), np.float32)
    assert "sobel" in pipeline.explain(noise(50, 60, 3))


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (
            lambda: ht.Median(4),
            ht.InvalidArgument,
            "median: size is 4, but must be odd .* Try size=3 or size=5",
        ),
        (lambda: ht.Median(3.5), ValueError, "whole number"),
        (lambda: ht.Median(10**30), ht.LimitExceeded, "past the limit"),
        (lambda: ht.Median(None), TypeError, "size is None, but must be a whole number"),
        (lambda: ht.Gaussian(float("nan")), ValueError, "sigma is nan"),
        (lambda: ht.Gaussian(1, sigma_y=-1), ValueError, "sigma_y is -1"),
        (lambda: ht.Gaussian((1, 2)), TypeError, r"sigma is \(1, 2\), but must be a number"),
        (lambda: ht.Gaussian(1, border="mirror"), ValueError, "mirror.*reflect101"),
        (lambda: ht.Gaussian(1, radius=2), TypeError, "radius"),
        (lambda: ht.Box((1, 2, 3)), TypeError, r"\(width, height\)"),
        (lambda: ht.Sobel(1), TypeError, "x, y, xx, xy or yy"),
        (lambda: ht.Canny(1, 2, l2="no"), TypeError, "True or False"),
        (lambda: ht.Convert(np.float64), TypeError, "float64"),
        (lambda: ht.Correlate([[1, 2], [3]]), TypeError, "rows of numbers"),
        (lambda: ht.Correlate([[1j]]), TypeError, "rows of numbers"),
        (lambda: ht.Correlate(np.ones((1, 1), complex)), TypeError, "rows of numbers"),
        (lambda: ht.Correlate([]), ValueError, "empty"),
        (lambda: ht.Correlate(np.ones((2000, 3000))), ht.LimitExceeded, "3000x2000.*255x255"),
        (lambda: ht.Correlate("no-such-kernel.txt"), ht.FileError, "no-such-kernel.txt"),
        (lambda: ht.Resize(0.5), TypeError, "50%"),
        (lambda: ht.Resize((0, 5)), ValueError, "at least 1"),
        (lambda: ht.Crop((1, 2)), TypeError, "x, y, width, height"),
        (lambda: ht.Affine(np.eye(3)), ValueError, "2 rows of 3"),
        (lambda: ht.Affine(np.zeros((2, 3))), ValueError, "singular"),
        (lambda: ht.Remap(np.zeros((5, 5, 3))), ValueError, "remap"),
        (lambda: ht.Remap(3), TypeError, "HxWx2"),
        (lambda: ht.Pipeline(ht.gaussian), TypeError, "halotile.Gaussian"),
        (lambda: ht.Pipeline(*[ht.Gray()] * 257), ht.LimitExceeded, "256"),
    ],
)
def test_bad_parameters_are_named(make: Callable[[], object], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        make()
