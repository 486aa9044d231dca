"""Undo and apply when they are interrupted, when the journal is damaged, and when its disk is another or is full."""
import itertools
import os
import subprocess

import pytest
from world import IS_ROOT, REMOTE
from wreckage import TREE, WRECK, saved, state

STEPS = ["?renameat,?renameat2", "unlinkat", "mkdirat", "?chmod,?fchmodat", "fchmod", "utimensat", "linkat", "write"]


@pytest.fixture
def before(world):
    world.native(TREE)
    return state(world)


@pytest.fixture
def small_disk(world, undo):
    """The records go to a file system of their own, of 8 MiB."""
    disk = world.top / "disk"
    disk.mkdir()
    if not (IS_ROOT and REMOTE):
        pytest.skip("needs root, and the tests' own namespaces")
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size=8M,uid={world.uid}", "tmpfs", disk], check=True)
    undo.callback(subprocess.run, ["umount", "-l", disk], check=True)
    world.environment["XDG_STATE_HOME"] = str(disk)
    return disk


def spoil(world, command, calls, how, nth):
    """Whether the command got as far as that call."""
    world.run(f"ASAN_OPTIONS=detect_leaks=0 strace -o $OUT/trace -e 'trace={calls}' -e 'inject={calls}:{how}:when={nth}' {command}")
    return any(word in world.read(world.outside / "trace") for word in ("INJECTED", "killed by SIGKILL"))


def some_steps(*quick):
    every = (pytest.param(calls, itertools.count(1), marks=pytest.mark.long, id=f"{calls}-each") for calls in STEPS)
    return pytest.mark.parametrize("calls, moments", [*quick, *every])


@some_steps((STEPS[0], [3]), (STEPS[1], [5]), (STEPS[2], [2]), (STEPS[3], [2]))
def test_undo_that_is_killed_can_be_repeated(world, before, calls, moments):
    for nth in moments:
        world.confined(WRECK + "; chmod 0 z/e empty")
        reached = spoil(world, "picket undo", calls, "signal=KILL", nth)
        world.native("picket undo")
        assert state(world) == before, nth
        if not reached:
            assert nth > 1 and not isinstance(moments, list)
            break


def test_killed_undo_leaves_the_mode_of_a_directory_on_its_way(world, before):
    world.confined("echo new >top/sub/f")
    assert spoil(world, "picket undo", STEPS[0], "signal=KILL", 1)
    world.native("picket undo")
    assert state(world) == before


def test_path_that_cannot_be_restored_stops_no_other(world, before):
    world.confined("rm bin f g")
    assert spoil(world, "picket undo 2>$OUT/err", STEPS[0], "error=EIO", 1)
    assert "bin: Input/output error" in world.read(world.outside / "err") and world.native("cat f g") == "1\n2"
    world.native("picket undo")
    assert state(world) == before


@pytest.mark.parametrize("calls, nth", [(STEPS[0], 3), (STEPS[2], 1)])
def test_apply_that_is_killed_can_be_repeated(world, before, calls, nth):
    world.native(f"cp -a . $OUT/twin; cd $OUT/twin; {WRECK}")
    world.confined(WRECK, "--scratch")
    assert spoil(world, "picket apply", calls, "signal=KILL", nth)
    listing = "find . -printf '%p %m %y\\n' | sort"
    world.native(f"picket apply && diff -r --no-dereference . $OUT/twin && diff <({listing}) <(cd $OUT/twin; {listing})")


@pytest.mark.parametrize("name, harm, message", [
    ("journal", lambda old: old[:100] + bytes([old[100] ^ 1]) + old[101:], "damaged at byte"),
    ("journal", lambda old: old[:-1], "damaged"),
    ("journal", lambda old: old.replace(b"journal 1", b"journal 2"), "a later Picket"),
    ("end", lambda old: old[:-73], "cut short"),
    ("1", lambda old: old[:-1], "d/big, or what is kept of it: that is damaged"),
])
def test_damage_stops_undo_and_loses_nothing(world, before, name, harm, message):
    world.confined("echo new >d/big; rm f")
    [file], left = saved(world, name), state(world)
    sound = file.read_bytes()
    file.write_bytes(harm(sound))
    refused = world.run("picket undo --force")
    assert refused.status == 125 and message in refused.err and state(world) == left
    file.write_bytes(sound)
    world.native("picket undo")
    assert state(world) == before


def test_last_record_of_a_killed_run_may_be_cut_short(world, before):
    world.confined("rm f; : >>g")
    [journal] = saved(world, "journal")
    journal.with_name("end").unlink()
    os.truncate(journal, journal.stat().st_size - 1)
    world.native("picket undo")
    assert state(world) == before


def test_records_on_another_file_system(world, small_disk, before):
    world.native("ln $OUT/canary linked")
    before = state(world)
    world.confined(WRECK + "; echo x >>linked")
    world.native("picket undo")
    assert state(world) == before and world.read(world.outside / "canary") == "canary\n"
    world.confined(WRECK, "--scratch")
    assert world.native("picket apply >/dev/null; tail -n2 z/big") == "400000\ny"


def test_change_fails_if_it_cannot_be_saved(world, small_disk, before):
    world.native("seq 2000000 >huge")
    before = state(world)
    changes = ": >huge", "echo >>huge", "truncate -s1 huge", "chmod 600 huge", "rm huge", "mv huge x", "mv f huge"
    result = world.run(world.picket("; ".join(f"({change})" for change in changes) + "; echo fits >g", quiet=False))
    assert result.err.count("No space left") == len(changes) and "cannot be saved for undo" in result.err
    assert world.read("g") == "fits\n" and {path.name for path, now in state(world).items() if now != before[path]} == {"g"}


def test_copy_that_does_not_fit_starts_nothing_and_is_removed(world, small_disk):
    result = world.run("seq 2000000 >huge; picket run --scratch -- echo ran")
    assert (result.status, result.out) == (125, "") and "No space left" in result.err and not list(small_disk.rglob("huge"))


def test_undo_works_when_the_disk_is_full(world, small_disk, before):
    run = world.start(world.picket(WRECK + "; echo; read -r"))
    run.stdout.readline()
    world.run(f"cat /dev/zero >{small_disk}/filler")
    run.communicate("\n")
    assert not list(small_disk.rglob("end"))
    world.native("picket undo")
    assert state(world) == before
