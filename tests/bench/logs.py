"""Times the commands that read audit logs, on made-up logs in which nearly every event names another file."""
import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from made_up import Event, call, chained, denial, start  # noqa: E402

SECONDS_PER_MILLION, MEMORY_LIMIT_MIB = 10, 256
STACK = [{"module": "/usr/lib/libtool.so.1", "offset": 4096 * depth, "symbol": f"step_{depth}"} for depth in range(8)]


def events(count: int, side: int) -> Iterator[Event]:
    """The two sides differ in their pids, workspaces and temporary names, and in one file of each thousand."""
    workspace = f"/home/user/project{side}"
    yield start(workspace)
    for index in range(count - 2):
        pid = 1000 + 500_000 * side + index // 100 % 400_000
        who: Event = {"pid": pid, "tid": pid}
        turn = index % 100
        path = f"{workspace}/src/module{index // 1000}/file{index}{'b' * (side and index % 1000 == 50)}.c"
        if turn == 0:
            yield call("exec", **who, syscall="execve", path="/usr/bin/tool", argv=["tool", "-c", path], digest=f"xxh128:{0:032x}")
        elif turn == 1:
            yield denial("--read", f"/srv/data/{index}", **who, path=f"/srv/data/{index}", errno="ENOENT", stack=STACK)
        elif turn == 2:
            yield call("net", **who, syscall="connect", protocol="tcp", host=f"h{index % 5000}.example.com", port=443)
        elif turn == 3:
            yield call(**who, path=f"/tmp/cc{(index + side) % 0x1000000:06x}.s", change=True)
        elif turn == 99:
            yield {"event": "exit", **who, "exe": "/usr/bin/tool", "lived_us": 1000, "status": 0}
        elif turn < 20:
            yield call(**who, path=path, change=True)
        else:
            yield call(**who, path=path, args=["AT_FDCWD", f'"file{index}.c"', "O_RDONLY|O_CLOEXEC"], result=3)
    yield {"event": "end", "status": 0}


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of processor time, and the peak in MiB, which is never below this script's own."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--events", type=int, default=1_000_000, help="in each log; a million take about 350 MB")
    options = parser.parse_args()
    picket, millions, over = str(options.build.resolve() / "picket"), max(1, options.events / 1e6), False

    with tempfile.TemporaryDirectory() as folder:
        logs = [f"{folder}/{side}.jsonl" for side in range(2)]
        for side, name in enumerate(logs):
            with open(name, "w") as file:
                file.writelines(chained(events(options.events, side)))
        commands = {"log": logs[:1], "log --json": logs[:1], "log --check": logs[:1], "compare": logs, "learn": logs[:1]}
        commands["report"] = [logs[0], "-o", f"{folder}/report.html"]
        print(f"{options.events:,} events, {os.path.getsize(logs[0]) / 1e6:.0f} MB in each log; compare reads two")
        print(f"{'':12} {'seconds':>8} {'processor':>10} {'MiB':>6}")
        for name, arguments in commands.items():
            seconds, processor, memory = measure([picket, *name.split(), *arguments])
            # Processor time, so that a busy machine fails nothing.
            read = millions * (len(logs) if name == "compare" else 1)
            missed = processor > SECONDS_PER_MILLION * read or memory > MEMORY_LIMIT_MIB * millions
            print(f"{name:12} {seconds:8.2f} {processor:10.2f} {memory:6.0f}{'  over the limit' if missed else ''}", flush=True)
            over |= missed
    return int(over)


if __name__ == "__main__":
    sys.exit(main())
