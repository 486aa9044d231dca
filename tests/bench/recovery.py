"""What the journal and a scratch copy cost."""
import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from runs import Runners, in_turn, measure, print_heading

SOURCES, DELETED, COPIED = 20, 50_000, 10_000
START_UP_NOISE = 1.03


def fill(folder: Path, files: int) -> None:
    for index in range(files):
        if index % 100 == 0:
            (folder / f"d{index // 100}").mkdir(parents=True)
        (folder / f"d{index // 100}/f{index}").write_text(f"{index}\n" * 200)


def judge(work: str, medians: dict[str, float], limit: float) -> list[str]:
    base, cost = medians.values()
    print(f"| {work} | {base * 1000:,.1f} ms | {cost * 1000:,.1f} ms ({cost / base:.2f}×) |", flush=True)
    return [f"{work}: over {limit}×"] if cost > limit * base else []


def run(build: Path, home: Path, environment: dict[str, str], rounds: int) -> list[str]:
    picket, folder = [str(build / "picket"), "run", "-q"], home / "workspace"
    runners: Runners = {"without": [*picket, "--no-undo", "--"], "with": [*picket, "--"]}

    def seconds(command: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, cwd=folder, env=environment)
        return time.perf_counter() - start

    def delete(prefix: list[str]) -> float:
        fill(folder / "tree", DELETED)
        return seconds([*prefix, "rm", "-r", "tree"])

    def copy(command: list[str]) -> float:
        for old in home / "copy", home / ".local":
            shutil.rmtree(old, ignore_errors=True)
        return seconds(command)

    folder.mkdir()
    for index in range(SOURCES):
        (folder / f"s{index}.c").write_text(f'#include <stdio.h>\nint f{index}(void) {{ return puts(""); }}\n')
    make = ["make", "-sB", "-j2", *(f"s{index}.o" for index in range(SOURCES))]
    print_heading("work", "`--no-undo`, or `cp -a`", "with the journal, or `--scratch`")
    missed = judge("start-up", measure(runners, ["true"], folder, environment, 20 * rounds), START_UP_NOISE)
    missed += judge(f"`make -j2`, {SOURCES} C files", measure(runners, make, folder, environment, rounds), 1.05)
    missed += judge(f"deleting {DELETED:,} files", in_turn(runners, rounds, delete), 2)
    fill(folder / "tree", COPIED)
    copiers: Runners = {"cp": ["cp", "-a", ".", str(home / "copy")], "scratch": [*picket, "--scratch", "true"]}
    return missed + judge(f"copying {COPIED:,} files", in_turn(copiers, rounds, copy), 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        missed = run(options.build.resolve(), Path(home), {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": home}, options.rounds)
    for miss in missed:
        print("missed:", miss, file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
