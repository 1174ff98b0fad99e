"""Builds and runs pvcore in the ways that an ordinary install does not. For Linux on x86-64.

    python scripts/builds.py CHECK [PYTEST ARGUMENTS]

address   the tests under AddressSanitizer and UndefinedBehaviorSanitizer
thread    the threaded tests under ThreadSanitizer
clang     the tests on a build by Clang
old-cpus  a repaired wheel on emulated CPUs without AVX and with AVX2 only (needs qemu-user)
arm       the core cross-compiled for Arm, under qemu (needs g++-aarch64-linux-gnu and mmdebstrap)
install   that wheel and a git URL, each by pip and by uv, running the demo outside the checkout
lowest    the tests on the lowest version of each library that pyproject.toml allows

Run it where pvcore[test] is installed, with build, auditwheel, patchelf and uv for the wheel.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from requirements import requirements

ROOT = Path(__file__).resolve().parents[1]
KERNEL_TESTS = [
    *(f"tests/learn/test_{name}.py" for name in ("grnn", "mlp", "trees")),
    *(f"tests/transport/test_{name}.py" for name in ("solver", "assignment", "ties")),
    "tests/transport/learning/test_learner.py",
    *("-k", "not cvxpy and not scipy_finds and not stream"),
]


def run(*command, cwd=ROOT, **variables):
    print("+", *command, flush=True)
    subprocess.run(list(map(str, command)), cwd=cwd, env=os.environ | variables, check=True)


def pip(*arguments, **variables):
    run(sys.executable, "-m", "pip", "--quiet", *arguments, **variables)


def build(folder, *settings, **variables):
    """Installs pvcore alone into a folder, for PYTHONPATH."""
    options = [f"--config-settings={setting}" for setting in settings]
    pip("install", "--no-deps", "--target", folder, *options, ROOT, **variables)
    return str(folder)


def pytest(arguments, python=(sys.executable,), **variables):
    run(
        *python,
        "-m",
        "pytest",
        "-q",
        "--capture=sys",
        "-p",
        "no:cacheprovider",
        *arguments,
        **variables,
    )


def sanitized(scratch, sanitizers, runtime, arguments, **options):
    flags = f"-fsanitize={sanitizers} -fno-sanitize-recover=all -O1 -g1 -D_GLIBCXX_ASSERTIONS"
    settings = "install.strip=false", "cmake.build-type=Debug"
    folder = build(scratch / "site", *settings, CXX="g++", CXXFLAGS=flags)
    # Python is not linked to either library, and the sanitizer must find both when it starts.
    libraries = [
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        for name in (runtime, "libstdc++.so")
    ]
    preloaded = ["env", f"LD_PRELOAD={' '.join(libraries)}", sys.executable]
    pytest(["-m", "not memory", *arguments], preloaded, PYTHONPATH=folder, **options)


def address(scratch, arguments):
    checks = "address,undefined,float-cast-overflow"
    sanitized(scratch, checks, "libasan.so", arguments, ASAN_OPTIONS="detect_leaks=0")


def thread(scratch, arguments):
    chosen = arguments or ["tests/test_stress.py", "tests/learn", "tests/transport", "-k", "thread"]
    # glibc frees an ended thread's storage on a word from the kernel that the sanitizer misses.
    (scratch / "known").write_text("race:_dl_deallocate_tls\n")
    options = {
        "TSAN_OPTIONS": f"halt_on_error=1 suppressions={scratch / 'known'}",
        "OPENBLAS_NUM_THREADS": "1",
    }
    sanitized(scratch, "thread", "libtsan.so", chosen, **options)


def clang(scratch, arguments):
    pytest(arguments, PYTHONPATH=build(scratch / "site", CXX="clang++"))


def repaired_wheel(scratch):
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist")  # the wheel, from the sdist
    (wheel,) = (scratch / "dist").glob("*.whl")
    run(sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", scratch / "repaired", wheel)
    return next((scratch / "repaired").glob("*.whl"))


def old_cpus(scratch, arguments):
    pip("install", "--no-deps", "--target", scratch / "site", repaired_wheel(scratch))
    for cpu, expected in [("Nehalem", "baseline"), ("Haswell-noTSX", "avx2")]:
        python = "qemu-x86_64", "-cpu", cpu, sys.executable
        variables = {"PYTHONPATH": str(scratch / "site"), "OPENBLAS_CORETYPE": "Nehalem"}
        check = f"from pvcore import _core; assert _core.simd() == '{expected}', _core.simd()"
        run(*python, "-c", check, **variables)
        pytest(arguments or KERNEL_TESTS, python, **variables)


def arm(scratch, arguments):
    """Debian's Python for Arm, which must be this one's version, runs the tests on Arm wheels."""
    system, site = scratch / "system", scratch / "site"
    sources = [*Path("/etc/apt").rglob("*.list"), *Path("/etc/apt").rglob("*.sources")]
    packages = "--include=python3,libstdc++6"
    run(
        "mmdebstrap", "--quiet", "--variant=extract", "--arch=arm64", packages, "", system, *sources
    )
    platforms = [f"--platform=manylinux{version}_aarch64" for version in ("2014", "_2_28")]
    libraries = "scikit-learn", "pandas", "lazy-loader", "typer", "pytest", "hypothesis"
    pip("install", "--only-binary=:all:", *platforms, "--target", site, *libraries)
    # Both systems are 64-bit and little-endian, so this Python's headers serve.
    build(site, "install.strip=false", CXX="aarch64-linux-gnu-g++")
    (core,) = (site / "pvcore").glob("_core*.so")
    core.rename(core.with_name("_core.so"))
    python = "qemu-aarch64", "-L", system, system / "usr/bin/python3"
    pytest(arguments or KERNEL_TESTS, python, PYTHONPATH=str(site))


def install(scratch, _):
    for source in (repaired_wheel(scratch), f"git+{ROOT.as_uri()}"):
        for installer in ("pip", "uv"):
            folder = scratch / "user"
            run(sys.executable, "-m", "venv", folder)
            python = folder / "bin" / "python"
            if installer == "pip":
                run(python, "-m", "pip", "install", "--quiet", source, PYTHONPATH="")
            else:
                run("uv", "pip", "install", "--quiet", "--python", python, source, PYTHONPATH="")
            run(folder / "bin" / "pvcore", "demo", cwd=folder, PYTHONPATH="")
            shutil.rmtree(folder)


def lowest(scratch, arguments):
    run(sys.executable, "-m", "venv", scratch / "venv")
    python = scratch / "venv" / "bin" / "python"
    pins = [line.replace(">=", "==") for line in requirements("", "check", "dask", "test")]
    run(python, "-m", "pip", "install", "--quiet", *pins, PYTHONPATH="")
    pytest(arguments, [python], PYTHONPATH=build(scratch / "site"))


if __name__ == "__main__":
    checks = {
        check.__name__.replace("_", "-"): check
        for check in (address, thread, clang, old_cpus, arm, install, lowest)
    }
    if len(sys.argv) < 2 or sys.argv[1] not in checks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch_folder:
        checks[sys.argv[1]](Path(scratch_folder), sys.argv[2:])
