"""Chunk by chunk must give the bytes of the whole image at once."""

import random
from itertools import product
from typing import Any

import dask.array as da
import numpy as np
import pytest
from support import DTYPES, EXAMPLES, LOPSIDED, ROOT, Pixels, assert_same, noise

import halotile as ht
from halotile.dask import apply

BORDERS: list[Any] = ["reflect101", "reflect", "replicate", "wrap", ("constant", 77)]


def assert_as_whole(pipeline: ht.Pipeline, image: Pixels, chunks: Any, **options: Any) -> da.Array:
    expected = pipeline(image, **options)
    lazy = apply(pipeline, da.from_array(image, chunks), **options)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_same(lazy.compute(scheduler="sync"), expected)
    return lazy


@pytest.mark.parametrize(("name", "example"), EXAMPLES)
def test_every_example_is_exact_or_refused_by_name(
    name: str, example: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(ROOT)
    image = noise(150, 200, 3)
    step = ht.Step.parse(name, example)
    pipeline = ht.Pipeline(ht.Box(3), step)
    if pipeline.halo(image.shape, image.dtype).left < 199:
        assert_as_whole(pipeline, image, (57, 71, 3))
        return
    with pytest.raises(ht.InvalidArgument, match=rf"step 2 \({name}\) needs the whole image"):
        apply(pipeline, da.from_array(image, (57, 200, 3)))
    assert_as_whole(pipeline, np.stack([image, image[::-1]]), (1, 150, 200, 3))


@pytest.mark.parametrize(("first", "second"), list(product(BORDERS, BORDERS)))
def test_each_step_has_its_own_border(first: Any, second: Any) -> None:
    # Large float boxes round by the row's place in a group of 16, which neither 203 nor 70 is a multiple of.
    pipeline = ht.Pipeline(
        ht.Box((3, 19), border=first),
        ht.Correlate(noise(5, 6), normalize=True, anchor=(0, 4), border=second),
        ht.Box((4, 34), border=first),
    )
    assert_as_whole(pipeline, noise(203, 61, dtype="f4"), (70, 23))


@pytest.mark.parametrize("seed", range(60))
def test_random_chains_and_chunks(seed: int) -> None:
    pick = random.Random(seed)
    steps = [
        lambda border: ht.Box((pick.randint(1, 24), pick.randint(1, 24)), border=border),
        lambda border: ht.Gaussian(pick.uniform(0.5, 2), border=border),
        lambda border: ht.Guided(pick.randint(1, 9), eps=400, border=border),
        lambda border: ht.Median(5, border=border),
        lambda border: ht.Open((4, 6), shape="ellipse", iterations=2, border=pick.choice([border, "ignore"])),
        lambda border: ht.Convolve(noise(7, 4), normalize=True, anchor=(3, 0), border=border),
        lambda border: ht.Convert(pick.choice(DTYPES)),
        lambda border: ht.Gray(),
    ]
    chain = [pick.choice(steps)(pick.choice(BORDERS)) for _ in range(pick.randint(1, 4))]
    image = noise(pick.randint(1, 260), pick.randint(1, 130), pick.randint(1, 4), dtype=pick.choice(DTYPES))
    chunks = pick.randint(20, 80), pick.randint(15, 60), pick.randint(1, 4)
    assert_as_whole(ht.Pipeline(*chain, linear=seed % 3 == 0), image, chunks, alpha=seed % 2 == 0)


@pytest.mark.parametrize("border", BORDERS)
def test_a_kernel_may_be_larger_than_chunks_or_the_image(border: Any) -> None:
    pipeline = ht.Pipeline(ht.Box(41, border=border))
    assert_as_whole(pipeline, noise(90, 13, dtype="f4"), (7, 5))


@pytest.mark.parametrize(
    ("shape", "chunks", "layout"),
    [
        ((3, 70, 50), (1, 32, 20), None),
        ((4, 70, 50, 3), (3, 32, 20, 2), None),
        ((50, 70, 7), (20, 32, 3), "WHN"),
    ],
)
def test_layouts(shape: tuple[int, ...], chunks: tuple[int, ...], layout: str | None) -> None:
    assert_as_whole(LOPSIDED, noise(*shape), chunks, layout=layout)
    assert_as_whole(ht.Pipeline(ht.Gray()), noise(*shape), chunks, layout=layout, order="bgr")


def test_the_result_keeps_the_chunks() -> None:
    lazy = assert_as_whole(ht.Pipeline(ht.Gaussian(3), ht.Gray()), noise(103, 101, 3), (50, 50, 1))
    assert lazy.chunks == ((50, 50, 3), (50, 50, 1))


def test_nothing_is_computed_until_it_is_asked_for() -> None:
    huge = da.zeros((1 << 21, 1 << 21), dtype=np.uint8, chunks=1 << 17)
    assert apply(ht.Pipeline(ht.Sobel("x")), huge).dtype == np.int16


def test_a_side_may_be_longer_than_one_image_can_be() -> None:
    row = noise(2, (1 << 20) + 50)
    pipeline = ht.Pipeline(ht.Correlate([1, 0, 0], border="wrap"))
    assert_same(apply(pipeline, da.from_array(row, (2, 1 << 19))).compute(), np.roll(row, 1, axis=1))


def test_equal_work_has_equal_keys_and_other_work_has_not() -> None:
    array = da.from_array(noise(70, 50), 32)
    first, again, other = (apply(ht.Pipeline(ht.Gaussian(sigma, size=5)), array).name for sigma in (1, 1, 2))
    assert first == again != other


def test_bad_calls_fail_before_any_work() -> None:
    array = da.from_array(noise(70, 50), 32)
    with pytest.raises(TypeError, match="float64"):
        apply(LOPSIDED, array.astype(float))
    with pytest.raises(TypeError, match="ndarray"):
        apply(LOPSIDED, noise(70, 50))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        apply(LOPSIDED, array[array[:, 0] > 9])
    with pytest.raises(TypeError, match=r"halotile\.dask\.apply"):
        LOPSIDED(array)
