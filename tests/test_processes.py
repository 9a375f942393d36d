"""popout in real processes: installed, interrupted, capped, forked and threaded."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import popout as po
from popout import examples

ROOT = Path(__file__).parents[1]
JOB = """
import sys, numpy as np, popout as po
def job(seed=0):
    scene = po.Image(po.examples.stripes(size=99).data)
    return po.groups(scene, k=3, method="ncut").labels[0, [0, 50, 98]].tolist()
"""


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )


def passing(*arguments, **options):
    done = python(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def copy_source(folder):
    shutil.copytree(
        ROOT / "src", folder, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info")
    )


def test_help_imports_nothing_heavy():
    imported = passing("-X", "importtime", "-m", "popout", "figure", "--help").stderr.split()
    assert "typer" in imported and not {"numpy", "scipy", "numba", "pandas"} & set(imported)


def test_a_picture_does_not_wait_for_the_libraries_of_tables():
    imported = passing("-X", "importtime", "-c", "import popout.cli.run").stderr.split()
    assert "numba" in imported and not {"pandas", "sklearn", "matplotlib"} & set(imported)


def test_an_install_from_git_or_a_wheel_runs_the_main_job_with_nowhere_to_write(tmp_path):
    copy, site = tmp_path / "copy", tmp_path / "site"
    copy_source(copy / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    for command in (
        "init",
        "add .",
        "-c user.name=test -c user.email=test@example.com commit -m test",
    ):
        subprocess.run(["git", *command.split()], cwd=copy, check=True, capture_output=True)
    passing("-m", "pip", "wheel", "--no-deps", "-w", tmp_path, copy)
    sources = {site: next(tmp_path.glob("*.whl")), tmp_path / "cloned": f"git+{copy.as_uri()}"}
    for target, source in sources.items():
        passing("-m", "pip", "install", "--no-deps", "--no-compile", "--target", target, source)
    # Both give the same files, so one run, which has to compile everything, speaks for both.
    built, cloned = (
        {path.relative_to(target): path.read_bytes() for path in target.glob("popout/**/*.*")}
        for target in sources
    )
    assert built == cloned and Path("popout/paint/page/index.html") in built
    # Files in the caches' places stop even root from writing there.
    for package in site.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    blocked = str(site / "popout" / "__pycache__")
    variables = os.environ | {
        "PYTHONPATH": str(site),
        "HOME": blocked,
        "XDG_CACHE_HOME": blocked,
        "NUMBA_CACHE_DIR": "",
    }
    points, truth = examples.rings()
    np.save(tmp_path / "rings.npy", points)
    assert (
        str(site)
        in passing(
            "-c", "import popout; print(popout.__file__)", cwd=tmp_path, env=variables
        ).stdout
    )
    done = passing(
        site / "bin" / "popout",
        "groups",
        "rings.npy",
        "-o",
        "labels.npy",
        cwd=tmp_path,
        env=variables,
    )
    np.testing.assert_array_equal(np.load(tmp_path / "labels.npy"), truth)
    assert "compiling" in done.stderr and not list(site.rglob("*.nbi"))


@pytest.mark.parametrize("changed", ["engine/lanes.py", "fitted/images.py"])
def test_an_upgrade_of_code_or_numbers_that_a_kernel_uses_compiles_it_again(tmp_path, changed):
    package = tmp_path / "src" / "popout"
    copy_source(package.parent)

    def append(name, code):
        with (package / name).open("a") as file:
            file.write(code)

    def run():
        variables = os.environ | {"PYTHONPATH": str(package.parent)}
        done = passing("-c", "from popout.probe import probe; print(probe())", env=variables)
        return int(done.stdout), "compiling" in done.stderr

    append("fitted/images.py", "STEP = 1\n")
    append(
        "engine/lanes.py",
        "from popout.fitted.images import STEP\nimport numba\nstep = numba.njit(lambda: STEP)\n",
    )
    append(
        "probe.py",
        "from popout.engine import (\n    jit,\n    lanes,\n)\n"
        "@jit.kernel\ndef probe():\n    return lanes.step()\n",
    )
    assert run() == (1, True)
    append("plot.py", "# No kernel uses this file.\n")
    assert run() == (1, False)
    append(changed, "STEP = 2\n")
    assert run() == (2, True)


def test_a_type_checker_sees_every_public_name(tmp_path):
    lines = ["import popout as po", *(f"reveal_type(po.{name})" for name in po.__all__)]
    (tmp_path / "program.py").write_text("\n".join([*lines, "po.figure('cat.png')", "po.figur"]))
    options = ["--strict", "--no-site-packages", "--follow-imports=silent"]
    variables = os.environ | {"MYPYPATH": str(ROOT / "src")}
    said = python("-m", "mypy", *options, "program.py", cwd=tmp_path, env=variables).stdout
    assert said.count('Revealed type is "def (') == len(po.__all__) > 30
    assert 'incompatible type "str"; expected "Scene"' in said and 'attribute "figur"' in said
    assert all(callable(getattr(po, name)) for name in po.__all__)


def test_workers_forks_and_threads_agree():
    script = """
import multiprocessing, joblib
expected = job()
assert sorted(expected) == [1, 2, 3]
for backend in ("threading", "loky"):
    assert joblib.Parallel(3, backend)(joblib.delayed(job)() for _ in range(4)) == [expected] * 4
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(job, range(2)) == [expected] * 2)
"""
    assert passing("-c", JOB + script).stdout == "True\n"


@pytest.mark.parametrize(
    "call",
    [
        "po.Image(np.broadcast_to(np.float32(0), (40_000, 40_000)))",
        "po.Image(np.zeros((240, 240)), radius=np.inf).affinity()",
        "po.Image(np.zeros((2000, 2000)), distance_scale=9).affinity()",
        "po.Points(np.random.default_rng(0).random((100_000, 2)), scale=1).affinity()",
        "po.Points(np.random.default_rng(0).random((100_000, 2)), neighbours=50_000).affinity()",
        "po.Graph(scipy.sparse.coo_array((10**9, 10**9)))",
        "po.embed(po.Image(np.eye(500)), n=5000)",
    ],
)
def test_sizes_past_the_limits_are_refused_under_a_memory_cap(call):
    cap = "import resource as r, scipy.sparse; r.setrlimit(r.RLIMIT_DATA, (1_500_000_000,) * 2)\n"
    last = python(
        "-c",
        JOB + cap + call,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "POPOUT_THREADS": "2"},
    ).stderr.splitlines()[-1]
    assert "InputError" in last and "limit" in last


def test_ctrl_c_stops_a_long_solve_and_leaves_no_file(tmp_path):
    PIL.Image.fromarray(
        np.random.default_rng(0).integers(256, size=(900, 900), dtype=np.uint8)
    ).save(tmp_path / "noise.png")
    command = [
        sys.executable,
        "-m",
        "popout",
        "embed",
        "noise.png",
        "-n",
        "60",
        "-o",
        "vectors.npy",
    ]
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    ) as process:
        assert any("eigenvectors" in line for line in process.stderr)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip().endswith("popout: interrupted")
    assert process.returncode == 1 and [path.name for path in tmp_path.iterdir()] == ["noise.png"]
