"""PyTorch, CuPy and JAX arrays on a GPU. The CPU gives the bytes to expect."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import DTYPES, EXAMPLES, LOPSIDED, ROOT, Pixels, assert_same, noise

import halotile as ht
from halotile.testing import assert_matches_golden

pytestmark = pytest.mark.skipif(not ht.gpus(), reason="no usable GPU")

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

STALL_CYCLES = 500_000_000  # Far longer than Python needs to queue what follows.


class Torch:
    def __init__(self) -> None:
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("PyTorch has no GPU")

    def up(self, image: Pixels, gpu: int = 0) -> Any:
        return self.module.from_numpy(image).to(f"cuda:{gpu}")

    def down(self, array: Any) -> Any:
        return array.cpu().numpy()

    def side_stream(self) -> Any:
        """It does not wait for the default stream, and is the current one inside `with`."""
        return self.module.cuda.Stream()

    def stall(self) -> None:
        self.module.cuda._sleep(STALL_CYCLES)

    def is_idle(self, stream: Any) -> Any:
        return stream.query()

    def wait(self) -> None:
        self.module.cuda.synchronize()


class CuPy:
    def __init__(self) -> None:
        self.module = pytest.importorskip("cupy")
        self.spin = self.module.RawKernel(
            f"""extern "C" __global__ void spin() {{
                  for (const long long start = clock64(); clock64() - start < {STALL_CYCLES};) {{}}
                }}""",
            "spin",
        )

    def up(self, image: Pixels, gpu: int = 0) -> Any:
        with self.module.cuda.Device(gpu):
            return self.module.asarray(image, blocking=True)

    def down(self, array: Any) -> Any:
        return array.get()

    def side_stream(self) -> Any:
        return self.module.cuda.Stream(non_blocking=True)

    def stall(self) -> None:
        self.spin((1,), (1,), ())

    def is_idle(self, stream: Any) -> Any:
        return stream.done

    def wait(self) -> None:
        self.module.cuda.runtime.deviceSynchronize()


class Jax:
    def __init__(self) -> None:
        self.module = pytest.importorskip("jax")
        if self.module.default_backend() != "gpu":
            pytest.skip("JAX has no GPU")

    def up(self, image: Pixels, gpu: int = 0) -> Any:
        return self.module.device_put(image, self.module.devices()[gpu])

    def down(self, array: Any) -> Any:
        return np.asarray(array)


@pytest.fixture(params=[Torch, CuPy, Jax])
def library(request: pytest.FixtureRequest) -> Any:
    return request.param()


@pytest.fixture(params=[Torch, CuPy])
def streamed(request: pytest.FixtureRequest) -> Any:
    """A library with mutable arrays and a current stream."""
    return request.param()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(67, 131), (67, 131, 3), (3, 67, 131), (2, 67, 131, 4), (0, 3, 67, 131)])
def test_the_result_is_of_the_same_kind(library: Any, shape: tuple[int, ...], dtype: str) -> None:
    image = noise(*shape, dtype=dtype)
    array = library.up(image)
    for pipeline in LOPSIDED, ht.Pipeline(ht.Gaussian(2)):
        result = pipeline(array)
        assert (type(result), result.device) == (type(array), array.device)
        assert_same(library.down(result), pipeline(image, device="cpu"))


@pytest.mark.parametrize(("name", "example"), [each for each in EXAMPLES if "hardware" not in each[1]])
def test_every_example(name: str, example: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    torch, image = Torch(), noise(150, 200, 3)
    pipeline = ht.Pipeline(ht.Step.parse(name, example))
    assert_same(torch.down(pipeline(torch.up(image))), pipeline(image, device="cpu"))


def test_either_device_takes_either_memory(library: Any) -> None:
    image = noise(67, 131, 3)
    expected = LOPSIDED(image, device="cpu")
    assert "device memory" in LOPSIDED.explain(library.up(image))
    assert "upload" not in LOPSIDED.explain(library.up(image))
    assert_same(library.down(LOPSIDED(library.up(image), device="cpu")), expected)
    assert_same(LOPSIDED(image, device="cuda"), expected)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("view", [lambda a: a[3:-2, 5:-1], lambda a: a[::2, ::3], lambda a: a.swapaxes(0, 1)])
def test_views_in_and_in_place(streamed: Any, view: Callable[[Any], Any], dtype: str) -> None:
    image = noise(67, 131, 3, dtype=dtype)
    array = streamed.up(image)
    assert_same(streamed.down(LOPSIDED(view(array))), LOPSIDED(view(image), device="cpu"))
    out = view(array)
    assert ht.box(out, 5, out=out) is out
    ht.box(view(image), 5, out=view(image), device="cpu")
    assert_same(streamed.down(array), image)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("axis", range(3))
def test_negative_strides(axis: int, dtype: str) -> None:
    cupy, image = CuPy(), noise(67, 131, 3, dtype=dtype)
    result = LOPSIDED(cupy.module.flip(cupy.up(image), axis))
    assert_same(cupy.down(result), LOPSIDED(np.flip(image, axis), device="cpu"))


def test_a_batch_may_overlap_out(streamed: Any) -> None:
    images = noise(4, 3, 67, 131)
    array = streamed.up(images)
    ht.box(array[:-1], 5, out=array[1:])
    assert_same(streamed.down(array[1:]), ht.box(images[:-1], 5, device="cpu"))


def test_a_race_on_a_side_stream(streamed: Any) -> None:
    """On any other stream, the filter would read the zeros before the image, or the zeros after it."""
    image = noise(1080, 1920, 3)
    source, array = streamed.up(image), streamed.up(np.zeros_like(image))
    stream = streamed.side_stream()
    streamed.wait()
    # The first round compiles, loads and allocates, any of which may wait and so hide a race.
    for is_warm in False, True:
        with stream:
            streamed.stall()
            array[...] = source
            result = LOPSIDED(ht.gaussian(array, 2))
            array[...] = 0
            doubled = result * 2
            assert not (is_warm and streamed.is_idle(stream)), "a warm call must not wait"
        streamed.wait()
        assert_same(streamed.down(doubled), LOPSIDED(ht.gaussian(image, 2, device="cpu"), device="cpu") * 2)
        del result, doubled


def test_another_stream_is_not_held_up(streamed: Any) -> None:
    image = noise(270, 480, 3)
    array, out = streamed.up(image), streamed.up(image)
    busy, free = streamed.side_stream(), streamed.side_stream()
    ht.gaussian(array, 3, out=out)
    out[...] = 0
    streamed.wait()
    with busy:
        streamed.stall()
    with free:
        ht.gaussian(array, 3, out=out)
        result = streamed.down(out)
    assert not streamed.is_idle(busy)
    streamed.wait()
    assert_same(result, ht.gaussian(image, 3, device="cpu"))


def test_files_wait_for_the_current_stream(streamed: Any, tmp_path: Path) -> None:
    image = noise(67, 131, 3)
    source = streamed.up(image)
    for use in lambda array, path: ht.write(path, array), assert_matches_golden:
        array = streamed.up(np.zeros_like(image))
        streamed.wait()
        with streamed.side_stream():
            streamed.stall()
            array[...] = source
            use(array, tmp_path / "a.png")
    assert_same(ht.read(tmp_path / "a.png"), image)


def test_jax_work_before_and_after_is_ordered() -> None:
    jax, image = Jax(), noise(1080, 1920, 3, dtype="f4").round()
    slowly = jax.module.jit(lambda array: jax.module.lax.fori_loop(0, 2000, lambda _, x: x + 1, array))
    for _ in range(2):
        result = ht.median(slowly(jax.up(image)), 15) + 1
        assert_same(jax.down(result), ht.median(image + 2000, 15, device="cpu") + 1)


def test_a_second_gpu(library: Any) -> None:
    if len(ht.gpus()) < 2:
        pytest.skip("one GPU")
    image = noise(67, 131, 3)
    array = library.up(image, 1)
    result = LOPSIDED(array)
    assert result.device == array.device
    assert_same(library.down(result), LOPSIDED(image, device="cpu"))


def test_refusals(library: Any) -> None:
    with pytest.raises(TypeError, match="float16"):
        ht.box(library.up(noise(9, 8, dtype="f2")), 3)
    with pytest.raises(TypeError, match="out must be"):
        ht.box(library.up(noise(9, 8)), 3, out=noise(9, 8))


def test_out_must_be_on_the_same_device() -> None:
    array = Torch().up(noise(9, 8))
    with pytest.raises(ValueError, match="out is on cpu, but the image is on cuda:0"):
        ht.box(array, 3, out=array.cpu())


@pytest.mark.parametrize("on_gpu", [False, True])
def test_dask_chunks(on_gpu: bool) -> None:
    da = pytest.importorskip("dask.array")
    from halotile.dask import apply

    cupy, image = CuPy(), noise(150, 170, 3, dtype="f4")
    pipeline = ht.Pipeline(ht.Box(21, border="wrap"), ht.Gaussian(2))
    chunked = da.from_array(cupy.up(image) if on_gpu else image, (64, 64, 3), asarray=False)
    result = apply(pipeline, chunked, device="cuda").compute()
    assert_same(cupy.down(result) if on_gpu else result, pipeline(image, device="cpu"))
