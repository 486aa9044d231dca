"""picket diff, undo and apply, --scratch, and retention."""
import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

TREE = """mkdir -p d/e ro; echo x >d/e/f; echo 1 >f; echo 2 >g; ln -s f l; seq 400000 >d/big; printf 'a\\0b' >bin
    echo r >ro/f; chmod 555 ro; chmod 700 d"""
WRECK = """echo more >>f; chmod +x g; mv d z; echo y >>z/big; rm l; echo l >l; printf '\\0c' >>bin; chmod 755 ro; rm -r ro
    ln -s $OUT ro; echo n >$'odd "\\n\\xe9'; : >empty"""
CHANGES = """import mmap, os, random, shutil, sys
r = random.Random(int(sys.argv[1]))
def pick(): return r.choice(["", "", "d/", "d/e/", "z/"]) + r.choice("d e f g l z big".split())
def scribble(p):
    with open(p, "r+b") as f: mmap.mmap(f.fileno(), 1)[0] = r.randrange(256)
acts = [lambda p: open(p, r.choice("wa")).write("x" * r.randrange(99999)), scribble, os.unlink, os.mkdir, shutil.rmtree,
        lambda p: os.rename(p, pick()), lambda p: os.link(p, pick()), lambda p: os.symlink(pick(), p), os.utime,
        lambda p: os.chmod(p, r.choice([0, 0o500, 0o755, 0o777])), lambda p: os.truncate(p, 1)]
print(flush=True)
while True:
    try: r.choice(acts)(pick())
    except (OSError, ValueError): pass
"""


def state(world, times=True):
    def describe(path):
        status = path.lstat()
        content = os.readlink(path) if path.is_symlink() else path.is_file() and hash(path.read_bytes())
        return status.st_mode, times and status.st_mtime_ns, content
    return {path: describe(path) for path in [world.workspace, *world.workspace.rglob("*")]}


def kill_after_a_line(world, script, delay=0):
    run = world.start(world.picket(script))
    run.stdout.readline()
    time.sleep(delay)
    run.kill()
    run.wait()


@pytest.fixture
def before(world):
    world.native(TREE)
    return state(world)


def test_undo_restores_everything_and_follows_no_link(world, before):
    outside = world.state(world.outside)
    world.confined(WRECK + "; chmod 0 z/e z")
    world.native("picket undo; picket undo")
    assert state(world) == before and world.state(world.outside) == outside


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 100))])
def test_undo_restores_a_run_killed_at_a_random_moment(world, seed):
    world.write("changes.py", CHANGES)
    world.native(TREE)
    before = state(world)
    kill_after_a_line(world, f"python3 -S changes.py {seed}", random.Random(seed).uniform(0, 0.1))
    world.run(f"timeout -s KILL {random.Random(seed).uniform(0.15, 0.17)} picket undo")
    world.native("picket undo")
    assert state(world) == before


def test_later_edit_stops_undo_of_a_killed_run_unless_forced(world, before):
    kill_after_a_line(world, "echo lost >f; rm g; echo; read -r")
    time.sleep(0.3)
    world.write("f", "mine")
    edited, refused = state(world), world.run("picket undo")
    assert refused.status == 1 and "f: changed since" in refused.err and state(world) == edited
    world.native("picket undo --force")
    assert state(world) == before


def test_undo_takes_paths(world, before):
    world.confined("rm -r d g")
    world.native("picket undo d/e/f")
    assert world.native("ls -d d/* d/e/* g || true").split() == ["d/e", "d/e/f"]


def test_hard_link_is_unshared_and_comes_back(world):
    outside = world.outside / "canary"
    world.native("ln $OUT/canary a; ln a b")
    world.confined("chmod 700 b; ln a c; echo x >>c; echo y >a")
    assert (outside.read_text(), outside.stat().st_mode & 0o100) == ("canary\n", 0)
    world.native("picket undo; [ a -ef $OUT/canary -a b -ef a -a ! -e c ]")


def test_change_fails_if_it_cannot_be_saved(world, before):
    assert world.run("ulimit -f 100; picket run -- sh -c ': >d/big'").status != 0
    assert state(world) == before


def test_diff_is_a_patch_for_git(world, before):
    world.native("cp -a . $OUT/copy; chmod 755 $OUT/copy/ro")
    world.confined(WRECK)
    world.native("picket diff | (cd $OUT/copy; git apply) && diff -r --no-dereference . $OUT/copy && test -x $OUT/copy/g")
    assert " f | +1 -0" in world.native("picket diff --stat").splitlines()


def test_scratch_lands_only_when_applied(world, before):
    world.confined(WRECK, "--scratch")
    assert state(world) == before
    world.native("picket apply")
    assert world.read("f") == "1\nmore\n" and world.read("z/e/f") == "x\n"
    world.native("picket undo")
    assert state(world, False) == {path: (mode, False, content) for path, (mode, _, content) in before.items()}


def test_rules_hold_in_a_scratch_copy(world):
    world.repository()
    world.native("echo s >.env; mkdir hooks; git config core.hooksPath $W/hooks")
    assert world.confined("cat .env; for f in .envrc .git/config hooks/pre-commit ok; do echo >>$f && echo $f; done",
                          "--scratch") == "ok"


def test_retention_spares_an_unapplied_copy(world):
    world.write(world.outside / "p.yaml", "records: {runs: 2}\n")
    world.native("picket run --scratch --name s -- touch f; for n in a b c; do picket ls; picket run --name $n -p $OUT/p.yaml true; done")
    assert [run["name"] for run in json.loads(world.native("picket ls --json"))] == ["s", "b", "c"]


def test_journal_of_format_1_is_read(world):
    world.confined("echo new >f")
    journal = next(world.home.glob(".local/state/picket/runs/*/undo/journal"))
    shutil.copyfile(Path(__file__).with_name("data") / "journal-1", journal)
    journal.with_name("end").unlink()
    world.native("picket undo --force")
    assert world.read("f") == "old\n"


def test_undo_covers_an_inherited_stream_an_exchange_and_attributes(world, before):
    world.write(world.outside / "job.py", """import ctypes, os
assert ctypes.CDLL(None).renameat2(-100, b"d", -100, b"g", 2) == 0
os.setxattr(f"/proc/self/fd/{os.open('bin', os.O_RDONLY)}", "user.a", b"1")
print("more")""")
    world.native("picket run -- python3 -S - <$OUT/job.py >>f 2>&1; picket undo")
    assert state(world) == before and os.listxattr(world.workspace / "bin") == []


def test_two_scratch_copies_land_unless_they_changed_one_file(world):
    world.repository()
    world.native("""for n in a b c; do picket run --scratch --name $n -- sh -c "git status; echo $n >${n/c/a}" & done; wait
        picket apply a && picket apply b""")
    refused = world.run("picket apply c")
    assert refused.status == 1 and "a: changed since" in refused.err and world.native("cat a b") == "a\nb"


def test_scratch_refuses_a_linked_worktree(world):
    world.repository()
    result = world.run("git worktree add -q ../linked; picket run -w ../linked --scratch -- true")
    assert result.status == 125 and "linked worktree" in result.err


def test_root_undoes_as_the_owner(root_world, undo):
    uid = 2_100_000_000 + os.getpid()
    undo.callback(shutil.rmtree, f"/var/tmp/picket-kept-{uid}", ignore_errors=True)
    assert root_world.native(f"""chmod 755 ../../..; chmod 1777 $TMPDIR; echo old >f; chown {uid} . f
        picket run -q --name a -- rm f; picket undo >/dev/null; picket rm a
        stat -c %u f; ls /var/tmp/picket-kept-{uid}/runs""") == str(uid)
