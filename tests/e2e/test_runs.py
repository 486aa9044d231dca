"""picket ls and rm, and what the tools' command lines share."""
import json

import pytest


def listed(world):
    return json.loads(world.native("picket ls --json"))


def test_ls_tells_ended_live_and_killed_apart(world):
    assert listed(world) == [] and world.native("picket ls") == ""
    world.run("picket run -q --name first -- sh -c 'exit 3'")
    run = world.start(world.picket("echo; read -r", "--name second"))
    run.stdout.readline()
    first, second = listed(world)
    assert (first["name"], first["state"], first["status"], first["command"]) == ("first", "ended", 3, ["sh", "-c", "exit 3"])
    assert (first["workspace"], second["state"], second["start"]) == (str(world.workspace), "live", world.events()[0]["time"])
    refused = world.run("picket rm first second")
    assert refused.status == 125 and "is live" in refused.err and len(listed(world)) == 2
    run.kill()
    run.wait()
    head, *rows = world.native("picket ls").splitlines()
    assert [row[head.index("STATUS"):].split()[0] for row in rows] == ["3", "killed"]
    assert rows[0].startswith(first["id"]) and rows[0].endswith("sh -c 'exit 3'")


def test_ls_finds_the_end_behind_a_long_line_and_keeps_a_command_on_one(world):
    world.native(r"picket run -q --name $'a\nb' -- sh -c 'touch $(seq 200)' $'\e[2J\n'")
    rows = world.native("picket ls").splitlines()
    assert len(rows) == 2 and "\x1b" not in rows[1] and listed(world)[0]["status"] == 0
    world.native(f"echo junk >>{listed(world)[0]['log']}")
    assert listed(world)[0]["state"] == "damaged"


def test_rm_deletes_the_whole_record_and_follows_no_link(world):
    world.native("picket run -q --name a -- true; picket run -q --name a -- true; picket run -q -- true")
    kept, _, last = listed(world)
    runs = world.home / ".local/state/picket/runs"
    world.native(f"cd {runs}/{last['id']}; mkdir -p undo/deep; ln -s $OUT undo/deep/link; ln -s $OUT link; chmod 0 undo/deep")
    world.native(f"picket rm a a {last['id']}")
    assert [path.name for path in runs.iterdir()] == [kept["id"]] and (world.outside / "canary").exists()


def test_rm_refuses_what_is_no_recorded_run(world):
    world.confined("true")
    runs = world.home / ".local/state/picket/runs"
    world.native(f"cp {world.log} $OUT/audit.jsonl; ln -s $OUT {runs}/link; mkdir {runs}/stray")
    before = world.state(world.top)
    for word in "link", "stray", "..", ".", "''", "$OUT", "$OUT/audit.jsonl", "../runs", "absent":
        assert world.run(f"picket rm {word}").status == 125, word
    assert world.state(world.top) == before and len(listed(world)) == 1


@pytest.mark.parametrize("command", ["ls", "rm", "log", "compare", "learn"])
def test_each_has_help_and_takes_no_abbreviation(world, command):
    assert world.native(f"picket {command} --help").startswith(f"Usage: picket {command}")
    result = world.run(f"picket {command} --js")
    assert (result.status, result.out) == (125, "") and result.err.startswith("picket: unknown option --js")


def test_bad_arguments_are_picket_s_own_error(world):
    world.confined("true")
    for words in ["ls x", "rm", "compare x", "learn a b", "log absent", "log ./absent", "log --pid", "log --pid x", "log --kind fil",
                  "log --verdict no", "log --json=1", "log --check --denied", "log --check --digest 12", f"log --digest {'0' * 64}"]:
        result = world.run(f"picket {words}")
        assert (result.status, result.out, result.err[:8]) == (125, "", "picket: "), words
