"""For the tests of undo: a tree, a script that wrecks it, and ways to catch Picket in the middle of its work."""
import os
import time
from pathlib import Path
from typing import Callable

from world import PATIENCE, World

TREE = """mkdir -p d/e ro top/sub; echo x >d/e/f; echo 1 >f; echo 2 >g; ln -s f l; seq 400000 >d/big; printf 'a\\0b' >bin
    echo r >ro/f; echo t >top/sub/f; chmod 555 ro top; chmod 700 d"""
WRECK = """echo more >>f; chmod +x g; mv d z; echo y >>z/big; rm l; echo l >l; printf '\\0c' >>bin; chmod 755 ro; rm -r ro
    ln -s $OUT ro; echo n >$'odd "\\n\\xe9'; : >empty; echo u >top/sub/f"""
GATE = """#include <dlfcn.h>
#include <linux/fs.h>
#include <unistd.h>
static void pass(void) { while (access(GATE, F_OK) < 0) usleep(2000); }
int ioctl(int fd, unsigned long request, void *argument)
{
    if (request == FICLONE) pass();
    return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(fd, request, argument);
}
int setpriority(int which, int who, int value) { pass(); return 0; }
"""


def state(world: World, times: bool = True) -> dict[Path, tuple[int, int, object]]:
    def describe(path: Path) -> tuple[int, int, object]:
        status = path.lstat()
        content = os.readlink(path) if path.is_symlink() else path.is_file() and hash(path.read_bytes())
        return status.st_mode, times and status.st_mtime_ns, content
    return {path: describe(path) for path in [world.workspace, *world.workspace.rglob("*")]}


def kill_after_a_line(world: World, script: str, delay: float = 0) -> None:
    run = world.start(world.picket(script))
    assert run.stdout and run.stdout.readline()
    time.sleep(delay)
    run.kill()
    run.wait()


def close_gate(world: World) -> str:
    """The start of a script. In it, each copy of a file and each sweep of the records waits until $OUT/gate exists."""
    world.write(world.outside / "gate.c", GATE)
    world.native("""cc -shared -fPIC -D_GNU_SOURCE -DGATE=\\"$OUT/gate\\" -o $OUT/gate.so $OUT/gate.c""")
    return "export ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$OUT/gate.so; "


def saved(world: World, name: str) -> list[Path]:
    """The files of this name in the runs' journals."""
    return list(world.home.glob(f".local/state/picket/runs/*/undo/{name}"))


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
