"""Which records are dropped, and by what."""
import json
import os
import time

from wreckage import close_gate, saved, wait_for


def kept_after_a_sweep(world, limit):
    """`picket ls` waits for the sweep."""
    world.write(world.outside / "p.yaml", f"records: {{{limit}}}\n")
    listing = world.native("picket run --name last -p $OUT/p.yaml true; picket ls --json")
    return [run["name"] for run in json.loads(listing)]


def test_count_spares_live_runs_and_unapplied_copies(world):
    world.repository()
    world.start("picket run --name live -- bash -c 'echo; read -r'").stdout.readline()
    world.native("""picket run --scratch --name changed -- touch f; picket run --scratch --name idle -- git status
        picket run --name a true; picket run --name b true""")
    assert kept_after_a_sweep(world, "runs: 2") == ["live", "changed", "b", "last"]


def test_size_drops_the_oldest(world):
    world.native("for n in a b c; do seq 100000 >f; picket run --name $n rm f; done")
    assert kept_after_a_sweep(world, "size: 1500K") == ["b", "c", "last"]


def test_run_over_the_size_outlasts_the_next_and_takes_no_other_along(world):
    world.native("picket run --name small true; seq 400000 >f; picket run --name large rm f")
    assert kept_after_a_sweep(world, "size: 1M") == ["small", "large", "last"]
    assert kept_after_a_sweep(world, "size: 1M") == ["small", "last", "last"]


def test_age_spares_an_unfinished_undo(world):
    world.native("touch f; picket run --name old true; picket run --name undoing mv f g")
    saved(world, "journal")[0].with_name("landing").touch()
    for log in world.home.rglob("audit.jsonl"):
        os.utime(log, (0, time.time() - 7200))
    world.native("picket run --name recent true")
    assert kept_after_a_sweep(world, "age: 1h") == ["undoing", "recent", "last"]


def test_sweep_is_no_guest_and_nothing_waits_for_it(world):
    world.write(world.outside / "p.yaml", "records: {runs: 1}\n")
    world.native("picket run true")
    [old] = world.home.rglob("audit.jsonl")
    run = world.start(close_gate(world) + world.picket("echo; read -r pid; kill -0 $pid", "-p $OUT/p.yaml") + " 7>&1")
    try:
        run.stdout.readline()
        _, err = run.communicate(f"{world.children(run.pid)['picket']}\n", 30)
        assert "No such process" in err and old.exists()
    finally:
        world.write(world.outside / "gate", "")
    wait_for(lambda: not old.parent.exists())
