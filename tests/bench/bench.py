"""Measures Picket beside native work, PRoot, strace and direct connections. Fails if a target is missed."""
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


def workloads(home: Path, environment: dict[str, str]) -> list[tuple[str, list[str], Path]]:
    make_repository(home / "repository", environment)
    make_project(home / "project")
    return [
        ("start-up", ["true"], home / "repository"),
        (f"`make -j2`, {SOURCES} C files", ["make", "-sB", "-j2"], home / "project"),
        (f"`git status`, {FILES:,} files", ["git", "status"], home / "repository"),
    ]


def print_row(work: str, medians: dict[str, float], *more: str) -> None:
    """Each time is also given as a multiple of the first."""
    cells = [f"{seconds * 1000:,.1f} ms ({seconds / next(iter(medians.values())):.2f}×)" for seconds in medians.values()]
    print("|", " | ".join([work, *cells, *more]), "|", flush=True)


def run_work(build: Path, home: Path, environment: dict[str, str], rounds: int) -> list[str]:
    picket, restrict = [str(build / "picket"), "run", "-q", "--"], str(build / "tests/support/restrict")
    runners: Runners = {
        "native": [],
        "Picket": picket,
        "container": [restrict, "container", *picket],
        "ptrace trap": [*picket[:-1], "--trap", "ptrace", "--"],
        "Linux 4.18": [restrict, "old-kernel", *picket],
        "PRoot": [shutil.which("proot") or "proot"],
    }
    print_heading("work", *runners, "supervisor's peak memory")

    missed = []
    for work, command, folder in workloads(home, environment):
        medians = measure(runners, command, folder, environment, rounds)
        [memory] = peak_memory_mib(picket, command, folder, environment)
        print_row(work, medians, f"{memory:.1f} MiB")
        if work != "start-up" and max(medians["Picket"], medians["container"]) >= medians["PRoot"]:
            missed.append(f"{work}: not ahead of PRoot")
        if medians["ptrace trap"] > 1.5 * medians["PRoot"]:
            missed.append(f"{work}: the ptrace trap takes over 1.5 times as long as PRoot")
        if memory >= MEMORY_LIMIT_MIB:
            missed.append(f"{work}: over {MEMORY_LIMIT_MIB} MiB")
    return missed


def run_levels(build: Path, home: Path, environment: dict[str, str], rounds: int) -> list[str]:
    runners: Runners = {level: [str(build / "picket"), "run", "-q", "--audit-level", level, "--"]
                        for level in ("denials", "actions", "files", "all")}
    runners["strace -f"] = ["strace", "-f", "-o", str(home / "trace")]
    print_heading("work", *(f"`{name}`" for name in runners))

    missed = []
    for work, command, folder in workloads(home, environment)[1:]:
        medians = measure(runners, command, folder, environment, rounds)
        print_row(work, medians)
        limits = {"actions": 1.03 * medians["denials"], "files": 1.2 * medians["denials"], "all": medians["strace -f"]}
        missed += [f"{work}: level {level} is too slow" for level, limit in limits.items() if medians[level] >= limit]
    return missed


def run_tools(build: Path, home: Path, environment: dict[str, str], rounds: int) -> list[str]:
    print(flush=True)
    return ["a tool that reads logs"] * subprocess.run([sys.executable, Path(__file__).with_name("logs.py"), build]).returncode


def main() -> int:
    parts = {"work": run_work, "levels": run_levels, "tools": run_tools, "gateway": gateway.run}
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
