"""--home."""
import os
import shutil


def test_only_a_named_home_outlasts_its_run(world):
    script = "'cat ~/note 2>/dev/null; echo kept >~/note'"
    assert world.run(f"for i in 1 2; do picket run -q -- sh -c {script}; done").out == ""
    assert world.run(f"for home in a b a; do picket run -q --home $home -- sh -c {script}; done").out == "kept\n"
    assert not (world.home / "note").exists()


def test_each_workspace_has_its_own(world):
    result = world.run("""mkdir ../other; for w in . ../other .; do
        picket run -q -w $w --home 'a-{workspace}' -- sh -c 'echo x >>~/note; wc -l <~/note'; done""")
    assert result.out.split() == ["1", "1", "2"]


def test_no_run_sees_another_home(world):
    world.run("picket run -q --home a -- sh -c 'echo kept >~/note'")
    read = "cat ~/.local/state/picket/homes/a/note"
    assert world.run(read).out == "kept\n"
    assert world.run(f"picket run -q --home b --read ~/.local -- {read}").out == ""


def test_links_left_in_a_home_lead_the_next_start_nowhere(world):
    world.run("picket run -q --home a -- sh -c \"ln -s $OUT ~/.local; ln -sf $OUT/config ~/.gitconfig\"")
    world.write(world.home / ".local/share/pipx/tool", "tool\n")
    assert world.run("picket run -q --home a -- cat ~/.local/share/pipx/tool").out == "tool\n"
    assert os.listdir(world.outside) == ["canary"]


def test_a_name_is_no_path(world):
    for name in "../a", "/a", ".", "a/b", "{workspace}a":
        result = world.run(f"picket run --home '{name}' -- true")
        assert result.status == 125 and "is not a home's name" in result.err


def test_root_keeps_the_home_of_the_owner_whose_identity_it_takes(root_world, undo):
    uid = 2_000_000_000 + os.getpid()
    undo.callback(shutil.rmtree, f"/var/tmp/picket-kept-{uid}", ignore_errors=True)
    result = root_world.run(f"""chmod 755 ../../..; chmod 1777 $TMPDIR; chown {uid} .
        for i in 1 2; do picket run -q --home a -- sh -c 'echo x >>~/note; wc -l <~/note'; done""")
    assert result.out.split() == ["1", "2"], result.err
