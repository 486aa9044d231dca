"""Compares work under Picket with native and PRoot, and the gateway with direct connections. Fails if a target is missed."""
import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gateway
from runs import Runners, measure, peak_memory_mib, print_heading

FILES, FOLDERS, SOURCES = 10_000, 500, 20
MEMORY_LIMIT_MIB = 32


def make_repository(folder: Path, environment: dict[str, str]) -> None:
    for index in range(FILES):
        file = folder / f"d{index % FOLDERS // 20}/d{index % 20}/f{index}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{index}\n")
    time.sleep(1)  # git reads again any file that is no older than its index
    script = "git init -q && git add . && git -c user.name=b -c user.email=b@example.invalid -c gc.auto=0 commit -qm all"
    subprocess.run(script, shell=True, check=True, cwd=folder, env=environment)


def make_project(folder: Path) -> None:
    folder.mkdir()
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string", "unistd"))
    for index in range(SOURCES):
        name = f"f{index}" if index else "main"
        (folder / f"s{index}.c").write_text(f'{headers}int {name}(void) {{ return puts("{index}") < 0; }}\n')
    objects = " ".join(f"s{index}.o" for index in range(SOURCES))
    (folder / "Makefile").write_text(f"program: {objects}\n\t$(CC) -o $@ $^\n")


def run_work(build: Path, home: Path, environment: dict[str, str], rounds: int) -> list[str]:
    picket = [str(build / "picket"), "run", "-q", "--"]
    runners: Runners = {
        "native": [],
        "Picket": picket,
        "Picket, container": [str(build / "tests/support/restrict"), "container", *picket],
        "PRoot": [shutil.which("proot") or "proot"],
    }
    print_heading("work", *runners, "supervisor's peak memory")
    make_repository(home / "repository", environment)
    make_project(home / "project")

    missed = []
    for work, command, folder in [
        ("start-up", ["true"], home / "repository"),
        (f"`make -j2`, {SOURCES} C files", ["make", "-sB", "-j2"], home / "project"),
        (f"`git status`, {FILES:,} files", ["git", "status"], home / "repository"),
    ]:
        medians = measure(runners, command, folder, environment, rounds)
        [memory] = peak_memory_mib(picket, command, folder, environment)
        cells = [f"{seconds * 1000:.1f} ms ({seconds / medians['native']:.2f}×)" for seconds in medians.values()]
        print(f"| {work} |", " | ".join(cells), f"| {memory:.1f} MiB |", flush=True)
        if work != "start-up" and max(medians["Picket"], medians["Picket, container"]) >= medians["PRoot"]:
            missed.append(f"{work}: not ahead of PRoot")
        if memory >= MEMORY_LIMIT_MIB:
            missed.append(f"{work}: over {MEMORY_LIMIT_MIB} MiB")
    return missed


def main() -> int:
    parts = {"work": run_work, "gateway": gateway.run}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("part", nargs="?", choices=parts, help="run only this")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_intermixed_args()
    cpu = Path("/proc/cpuinfo").read_text().split("model name")[1].split("\n")[0].strip(" \t:")
    print(f"Linux {platform.release()}, {len(os.sched_getaffinity(0))} cores of {cpu}; medians of {options.rounds}")

    missed = []
    for part in [options.part] if options.part else parts:
        with tempfile.TemporaryDirectory() as scratch:
            environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": scratch}
            missed += parts[part](options.build.resolve(), Path(scratch), environment, options.rounds)
    for miss in missed:
        print("missed:", miss, file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
