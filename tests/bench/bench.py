"""Times three kinds of work natively, under Picket and under PRoot, in turn, and prints the medians and ratios."""
import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES, FOLDERS, SOURCES = 10_000, 500, 20
MEMORY_LIMIT_MIB = 32

Runners = dict[str, list[str]]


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


def measure(runners: Runners, command: list[str], folder: Path, environment: dict[str, str],
            rounds: int) -> dict[str, float]:
    """The runners take turns, so that a noisy moment falls on all alike. The first round only warms the caches."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds + 1):
        for name, prefix in runners.items():
            start = time.perf_counter()
            subprocess.run(prefix + command, check=True, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(samples[1:]) for name, samples in times.items()}


def peak_memory_mib(prefix: list[str], command: list[str], folder: Path, environment: dict[str, str]) -> float:
    """The supervisor's VmHWM once the work is done, read while the guest waits."""
    waiting = ["sh", "-c", '"$@" >/dev/null; echo; read -r _', "sh"]
    with subprocess.Popen(prefix + waiting + command, cwd=folder, env=environment, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as run:
        assert run.stdout
        run.stdout.readline()
        status = Path(f"/proc/{run.pid}/status").read_text()
        run.communicate(b"\n")
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    build = options.build.resolve()
    picket = [str(build / "picket"), "run", "-q", "--"]
    runners: Runners = {
        "native": [],
        "Picket": picket,
        "Picket, container": [str(build / "tests/support/restrict"), "container", *picket],
        "PRoot": [shutil.which("proot") or "proot"],
    }
    cpu = Path("/proc/cpuinfo").read_text().split("model name")[1].split("\n")[0].strip(" \t:")
    print(f"Linux {platform.release()}, {len(os.sched_getaffinity(0))} cores of {cpu}; medians of {options.rounds}\n")
    print("| work |", " | ".join(runners), "| supervisor's peak memory |")
    print("|---" * (len(runners) + 2) + "|")

    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": scratch}
        make_repository(home / "repository", environment)
        make_project(home / "project")
        for work, command, folder in [
            ("start-up", ["true"], home / "repository"),
            (f"`make -j2`, {SOURCES} C files", ["make", "-sB", "-j2"], home / "project"),
            (f"`git status`, {FILES:,} files", ["git", "status"], home / "repository"),
        ]:
            medians = measure(runners, command, folder, environment, options.rounds)
            memory = peak_memory_mib(picket, command, folder, environment)
            cells = [f"{seconds * 1000:.1f} ms ({seconds / medians['native']:.2f}×)" for seconds in medians.values()]
            print(f"| {work} |", " | ".join(cells), f"| {memory:.1f} MiB |", flush=True)
            if work != "start-up" and max(medians["Picket"], medians["Picket, container"]) >= medians["PRoot"]:
                missed.append(f"{work}: not ahead of PRoot")
            if memory >= MEMORY_LIMIT_MIB:
                missed.append(f"{work}: over {MEMORY_LIMIT_MIB} MiB")
    for miss in missed:
        print("missed:", miss, file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
