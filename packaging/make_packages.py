"""Makes packages of a finished build, in BUILD/packages, and prints their paths."""

from __future__ import annotations

import argparse
import platform
import subprocess
import sys
from pathlib import Path

import deb
import pip_wheel
from tree import VERSION, installed, run


def make_tarball(build: Path, output: Path) -> Path:
    folder = f"tutti-{VERSION}"
    tarball = output / f"{folder}-linux-{platform.machine()}.tar.gz"
    with installed(build, folder) as (root, _):
        run("tar", "--owner=0", "--group=0", "--sort=name", "-czf", tarball, folder, cwd=root)
    return tarball


KINDS = {"tarball": make_tarball, "wheel": pip_wheel.make, "deb": deb.make}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("kinds", nargs="+", choices=KINDS)
    arguments = parser.parse_args()
    output = arguments.build.resolve() / "packages"
    for kind in arguments.kinds:
        try:
            output.mkdir(exist_ok=True)
            print(KINDS[kind](arguments.build, output), flush=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"cannot make the {kind}: {error}")


if __name__ == "__main__":
    main()
