"""Fetch the wheels that scripts/gpu.py needs on a Linux machine that has only CuPy and torch.

Run it where pip works, and carry the directory to that machine.
"""

import argparse
import platform
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# CuPy brings NumPy. The other two serve the numba backend and matrix files, which the run does not use.
_LEFT_OUT = ("numpy", "numba", "scipy")
_TARGET_FILE = "target.txt"


def requirements() -> list[str]:
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return [one for one in listed if re.split(r"[^\w-]", one)[0] not in _LEFT_OUT]


def fetch(directory: Path, python: str, machine: str) -> None:
    if any(directory.glob("*.whl")) and not (directory / _TARGET_FILE).is_file():
        sys.exit(f"Error: {directory} holds wheels that this script did not fetch. Give another --out.")
    directory.mkdir(parents=True, exist_ok=True)
    (directory / _TARGET_FILE).write_text("an unfinished download")
    for stale in directory.glob("*.whl"):
        stale.unlink()
    # pip matches a platform exactly. The wheels of CuPy and torch already need glibc 2.28.
    platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 29))]
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    command += ["--only-binary=:all:", f"--python-version={python}", f"--dest={directory}"]
    command += [f"--platform={one}_{machine}" for one in platforms]
    if subprocess.run([*command, *requirements()], check=False).returncode:
        sys.exit(f"Error: pip could not fetch the wheels for Python {python} on {machine}.")
    for name in _LEFT_OUT:
        for wheel in directory.glob(f"{name}-*.whl"):
            wheel.unlink()
    (directory / _TARGET_FILE).write_text(_target(python, machine))


def unpack(directory: Path, site: Path) -> Path:
    """Make the wheels importable from `site`. That needs no pip, which a bare machine may lack."""
    if not (directory / _TARGET_FILE).is_file():
        sys.exit(f"Error: {directory} is not a directory that scripts/gpu_packages.py prepared.")
    here = _target(_this_python(), platform.machine())
    if (prepared := (directory / _TARGET_FILE).read_text()) != here:
        sys.exit(f"Error: {directory} holds {prepared}, but this machine needs {here}.")
    for wheel in directory.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)
    return site


def _this_python() -> str:
    return ".".join(platform.python_version_tuple()[:2])


def _target(python: str, machine: str) -> str:
    return f"wheels for Python {python} on {machine}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=_this_python(), help="that machine's version, such as 3.12")
    parser.add_argument("--machine", default=platform.machine(), choices=["x86_64", "aarch64"])
    parser.add_argument("--out", type=Path, default=ROOT / "dist/gpu-packages")
    options = parser.parse_args()
    fetch(options.out, ".".join(options.python.split(".")[:2]), options.machine)
    sizes = [wheel.stat().st_size for wheel in options.out.glob("*.whl")]
    print(f"{len(sizes)} wheels, {sum(sizes) / 2**20:.1f} MiB: {options.out}")


if __name__ == "__main__":
    main()
