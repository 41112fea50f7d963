"""Threads, forks, narrower processors and damaged caches."""

import multiprocessing
import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import naive
import pytest
from threadpoolctl import threadpool_info

import somkit
from somkit import SOM
from somkit.engine import threads
from somkit.engine.kernels.vector import LANES

ROWS = naive.blobs(70_000, 6)
SMALL_KERNEL = """
import numpy as np
from somkit.engine import plain
plain.budget = plain.Budget(0)
from somkit.engine.source import Source
from somkit.engine.statistics import measure
print(measure(Source(np.arange(8.0).reshape(4, 2))).mean)
"""
EVERY_KERNEL = Path(__file__).with_name("every_kernel.py").read_text()


def run(code, path=Path(somkit.__file__).parents[1], **variables):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(path), str(Path(naive.__file__).parent)])}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def codebook_bytes(n_jobs=2):
    return SOM((10, 10), n_epochs=3, n_jobs=n_jobs, random_state=0).fit(ROWS).codebook_.tobytes()


def test_tasks_are_added_in_order():
    assert threads.total(lambda number: [number], 200, 4) == list(range(200))


def test_no_task_is_lost_or_repeated_when_threads_switch_at_any_moment():
    """Free-threaded Python is the real trial, and CI's interpreter comes nearest to it this way."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        assert all(threads.total(lambda number: [number], 50, 8) == list(range(50)) for _ in range(200))
    finally:
        sys.setswitchinterval(before)


def test_a_failing_task_stops_the_others():
    ran = []

    def task(number):
        ran.append(number)
        return 1 // (number - 3)

    with pytest.raises(ZeroDivisionError):
        threads.total(task, 1_000_000, 2)
    assert len(ran) < 500_000


def test_the_caller_limits_blas_for_all_tasks():
    def most_threads(_):
        return [max((library.num_threads for library in threads._blas().lib_controllers), default=1)]

    assert threads.total(most_threads, 8, 2) == [1] * 8


def test_fits_from_several_threads_agree_and_give_blas_its_threads_back():
    expected = codebook_bytes(1)
    before = [pool["num_threads"] for pool in threadpool_info()]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(codebook_bytes, [1, 2, 3, 5])) == {expected}
    assert [pool["num_threads"] for pool in threadpool_info()] == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_trains_the_same_map():
    expected = codebook_bytes()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(codebook_bytes).get(timeout=120) == expected


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="the features are those of x86")
@pytest.mark.parametrize(("features", "lanes"), [("+sse2", 8), ("+avx,+avx2,+fma", 16)])
def test_narrower_processors(features, lanes):
    if lanes >= LANES:
        pytest.skip(f"this processor has {LANES} lanes, which the other tests use")
    assert run(EVERY_KERNEL, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES=features) == str(lanes)


@pytest.mark.skipif(LANES == 32, reason="this processor has 32 lanes, which the other tests use")
def test_the_lane_count_of_avx512_on_any_processor():
    """LLVM splits 32 lanes over whatever registers there are, so their logic can be run anywhere."""
    widen = "from numba import config; config.CPU_FEATURES, real = '+avx512f', config.CPU_FEATURES\n"
    widen += "import somkit.engine.kernels.vector; config.CPU_FEATURES = real\n"
    assert run(widen + EVERY_KERNEL) == "32"


def test_a_truncated_cache_is_compiled_again(tmp_path):
    assert run(SMALL_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) == "[3. 4.]"
    (cached,) = tmp_path.rglob("*.nbc")
    cached.write_bytes(cached.read_bytes()[:500])
    assert run(SMALL_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) == "[3. 4.]"
    assert cached.stat().st_size > 500


def test_a_small_fit_compiles_nothing(tmp_path):
    code = "import naive, somkit; rows = naive.blobs(300, 5); somkit.SOM().fit(rows).predict(rows)"
    run(code, NUMBA_CACHE_DIR=str(tmp_path))
    assert not list(tmp_path.rglob("kernels*/*.nbc"))


def test_kernels_work_without_the_cache_classes_of_numba():
    changed = "import numba.core.ccallback, numba.core.caching as c; del c.FunctionCache"
    assert run(changed + SMALL_KERNEL) == "[3. 4.]"


def test_no_folder_is_writable(tmp_path):
    package = tmp_path / "somkit"
    shutil.copytree(Path(somkit.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in each folder's place stops root too, as permissions would not.
    (blocked := package / "engine/kernels/__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run(SMALL_KERNEL, tmp_path, **nowhere) == "[3. 4.]"
    assert not list(tmp_path.rglob("*.nbc"))
