"""Zarr to Zarr on two worker processes."""

import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster
from support import Pixels, noise

import halotile as ht
from halotile.dask import apply

WORKERS = 2
WORKER_BYTES = 320 << 20
PATIENCE = "10 minutes"  # Workers that are short of memory pause, perhaps for ever.
PIPELINE = ht.Pipeline(ht.Gaussian(1.5, border="wrap"), ht.Median(3, border=("constant", 9)))


@pytest.fixture
def client(tmp_path: Path) -> Iterator[Client]:
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # It serves its health there regardless.
            local_directory=str(tmp_path),
        ) as cluster,
        Client(cluster) as connected,
    ):
        yield connected
    shutil.rmtree(tmp_path)


def stored(image: Pixels, path: Path, side: int) -> da.Array:
    zarr.create_array(path, shape=image.shape, dtype=image.dtype, chunks=(side, side), compressors=None)[
        :
    ] = image
    return da.from_zarr(path)


def assert_holds(path: Path, expected: Pixels) -> None:
    result = zarr.open_array(path, mode="r")
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    rows = result.chunks[0]
    for top in range(0, len(expected), rows):
        assert np.array_equal(result[top : top + rows], expected[top : top + rows]), f"from row {top}"


def worker_pids(client: Client) -> set[int]:
    client.wait_for_workers(WORKERS, PATIENCE)
    return set(client.run(os.getpid).values())


def test_an_image_larger_than_the_workers_memory(client: Client, tmp_path: Path) -> None:
    image = noise(88_001, 4003, dtype=np.uint16)
    assert image.nbytes > WORKERS * WORKER_BYTES
    pids = worker_pids(client)
    result = apply(PIPELINE, stored(image, tmp_path / "in.zarr", 1024), device="cpu")
    target = zarr.create_array(
        tmp_path / "out.zarr",
        shape=result.shape,
        dtype=result.dtype,
        chunks=result.chunksize,
        compressors=None,
    )
    client.compute(result.store(target, lock=False, compute=False)).result(PATIENCE)
    assert worker_pids(client) == pids, "a worker outgrew its limit, and was restarted"
    assert_holds(tmp_path / "out.zarr", PIPELINE(image))


def test_a_worker_that_is_killed_midway(client: Client, tmp_path: Path) -> None:
    image = noise(2003, 2005)
    target, killed = tmp_path / "out.zarr", tmp_path / "killed"

    def die_once_some_is_written(block: Pixels) -> Pixels:
        if not killed.exists() and len(list(target.glob("c/*/*"))) >= 20:
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    pids = worker_pids(client)
    result = apply(PIPELINE, stored(image, tmp_path / "in.zarr", 250), device="cpu")
    result = result.map_blocks(die_once_some_is_written, meta=result._meta)
    client.compute(result.to_zarr(target, compute=False)).result(PATIENCE)
    assert int(killed.read_text()) in pids - worker_pids(client)
    assert_holds(target, PIPELINE(image))
