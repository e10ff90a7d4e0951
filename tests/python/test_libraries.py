"""Host arrays of other libraries. PyTorch and JAX are tested where they are installed."""

import gc
from typing import Any

import array_api_strict
import numpy as np
import pytest
from support import DTYPES, LOPSIDED, Pixels, assert_same, noise

import halotile as ht


def converted(library: str, image: Pixels) -> Any:
    module = pytest.importorskip(library)
    if library == "jax":
        return module.device_put(image, module.devices("cpu")[0])
    return module.asarray(image)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(21, 33), (21, 33, 3), (2, 3, 21, 33), (0, 3, 21, 33)])
@pytest.mark.parametrize("library", ["array_api_strict", "torch", "jax"])
def test_the_result_is_of_the_same_kind(library: str, shape: tuple[int, ...], dtype: str) -> None:
    image = noise(*shape, dtype=dtype)
    array = converted(library, image)
    results = [LOPSIDED(array), ht.box(array, 3)]
    assert [(type(each), each.device) for each in results] == [(type(array), array.device)] * 2
    del array
    gc.collect(0)
    assert_same(np.from_dlpack(results[0]), LOPSIDED(image))
    assert_same(np.from_dlpack(results[1]), ht.box(image, 3))


@pytest.mark.parametrize(
    ("library", "dtype"), [("array_api_strict", "int32"), ("torch", "bfloat16"), ("jax", "bfloat16")]
)
def test_another_dtype_is_named(library: str, dtype: str) -> None:
    module = pytest.importorskip("jax.numpy" if library == "jax" else library)
    with pytest.raises(TypeError, match=dtype):
        ht.box(module.zeros((4, 4), dtype=getattr(module, dtype)), 3)


def test_dlpack_strides_may_be_negative_and_the_array_read_only() -> None:
    image = noise(21, 33, 3, dtype="f4")[::-2, ::-1]
    image.flags.writeable = False
    assert_same(np.from_dlpack(LOPSIDED(array_api_strict.asarray(image))), LOPSIDED(image))


def test_out_is_refused_where_arrays_may_be_immutable() -> None:
    array = array_api_strict.asarray(noise(9, 8))
    with pytest.raises(TypeError, match="out cannot be"):
        ht.box(array, 3, out=array)
    with pytest.raises(TypeError, match="out must be an array of numpy"):
        ht.box(noise(9, 8), 3, out=array)


def test_a_tensor_is_filtered_where_it_lies() -> None:
    image = noise(21, 33, 3)
    expected = ht.box(image[2:, ::2], 5)
    tensor = converted("torch", image).permute(2, 0, 1)[:, 2:, ::2]
    assert ht.box(tensor, 5, out=tensor) is tensor
    assert_same(image[2:, ::2], expected)


def test_autograd_is_never_misled() -> None:
    torch = pytest.importorskip("torch")
    weights, image = torch.ones(9, 8, requires_grad=True), torch.ones(9, 8)
    with pytest.raises(ValueError, match="detach"):
        ht.box(weights, 3)
    with torch.no_grad():
        assert torch.equal(ht.box(weights, 3), image)
    with torch.inference_mode():
        scratch = torch.zeros(9, 8)
        assert torch.equal(ht.convert(image, torch.float32, out=scratch), image)
    loss = (weights * image).sum()
    ht.box(image, 3, out=image)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
