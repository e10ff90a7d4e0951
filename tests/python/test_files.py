"""Reading, writing and golden images."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import ROOT, assert_same, noise

import halotile as ht
from halotile.testing import assert_image_near, assert_matches_golden


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for name in "UPDATE_GOLDEN", "GOLDEN_DIR", "FAILURE_DIR":
        monkeypatch.delenv(f"HALOTILE_{name}", raising=False)


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("a.png", (9, 7), "u1"),
        ("a.png", (9, 7, 4), "u2"),
        ("a.tif", (9, 7, 3), "f4"),
        ("\udcff.npy", (9, 7), "i2"),
    ],
)
def test_what_is_written_is_read(name: str, shape: tuple[int, ...], dtype: str) -> None:
    image = noise(*shape, dtype=dtype)[::-1]
    ht.write(Path(name), image)
    again = ht.read(name)
    assert_same(again, image)
    assert again.flags.c_contiguous


def test_planes_and_bgr_are_written_as_rgb() -> None:
    image = noise(9, 7, 3)
    ht.write("a.ppm", image.transpose(2, 0, 1)[::-1], order="bgr")
    assert Path("a.ppm").read_bytes().endswith(image.tobytes())


def test_quality() -> None:
    image = noise(64, 64, 3)
    for name, quality in ("high.jpg", None), ("low.jpg", 20), ("high.webp", None), ("low.webp", 20):
        ht.write(name, image, quality=quality)
    for kind in "jpg", "webp":
        assert Path(f"low.{kind}").stat().st_size < Path(f"high.{kind}").stat().st_size / 2
    assert_same(ht.read("high.webp"), image)


def test_failures_name_the_cause() -> None:
    with pytest.raises(OSError, match=r"missing\.png") as caught:
        ht.read("missing.png")
    assert type(pickle.loads(pickle.dumps(caught.value))) is ht.FileError
    with pytest.raises(ht.FileError, match="png"):
        ht.read("\udcff.png")
    with pytest.raises(ht.LimitExceeded):
        ht.read(ROOT / "images/samples/card.png", max_pixels=100)
    with pytest.raises(ValueError, match="f32"):
        ht.write("a.png", noise(9, 7, dtype="f4"))
    with pytest.raises(ValueError, match="holds 2 images"):
        ht.write("a.png", noise(2, 9, 7, 3))
    assert not list(Path().iterdir())


def test_a_golden_image_of_the_project(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HALOTILE_GOLDEN_DIR", str(ROOT / "images/golden"))
    assert_matches_golden(ht.emboss(ht.read(ROOT / "images/golden/input.png")), "emboss-1.png")


def test_a_missing_golden_fails_until_it_is_asked_for(monkeypatch: pytest.MonkeyPatch) -> None:
    image = noise(20, 30, 3)
    with pytest.raises(AssertionError, match="missing"):
        assert_matches_golden(image, "new/golden.png")
    assert not Path("new").exists()
    monkeypatch.setenv("HALOTILE_UPDATE_GOLDEN", "1")
    assert_matches_golden(image, "new/golden.png")
    assert_same(ht.read("new/golden.png"), image)


def test_a_failure_gives_figures_and_pictures() -> None:
    image = noise(20, 30) // 2
    ht.write("golden.png", image)
    image[4, 17] += 3
    with pytest.raises(AssertionError, match=r"(?s)golden\.png.*1 of 600.*3 at \(17, 4\)"):
        assert_matches_golden(image, "golden.png")
    (actual,) = Path("halotile-failures").glob("*test_a_failure_gives_figures_and_pictures.actual.png")
    assert_same(ht.read(actual), image)
    assert len(list(actual.parent.glob("*.diff.png"))) == 1


def mask_at(x: int, y: int) -> Any:
    mask = np.zeros((20, 30), np.uint8)
    mask[y, x] = 255
    return mask


@pytest.mark.parametrize(
    ("enough", "too_little"),
    [
        ({"levels": 3}, {"levels": 2}),
        ({"max_differing": 1}, {"max_differing": 0}),
        ({"max_differing_percent": 0.2}, {"max_differing_percent": 0.1}),
        ({"min_psnr": 66}, {"min_psnr": 67}),
        ({"min_psnr": 67, "data_range": 510}, {"min_psnr": 73, "data_range": 510}),
        ({"min_ssim": 0.99}, {"min_ssim": 1}),
        ({"ignore": [(16, 4, 2, 1)]}, {"ignore": [(16, 4, 1, 2)]}),
        ({"masks": [mask_at(17, 4)]}, {"masks": [mask_at(4, 17)]}),
    ],
)
def test_tolerances(enough: dict[str, Any], too_little: dict[str, Any]) -> None:
    expected = noise(20, 30) // 2
    image = expected.copy()
    image[4, 17] += 3
    assert_image_near(image, expected, **enough)
    with pytest.raises(AssertionError):
        assert_image_near(image, expected, **too_little)
