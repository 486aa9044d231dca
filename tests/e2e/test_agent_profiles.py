"""The agents' profiles and the keys behind them, with scripts for agents. tests/agents has the real ones."""
import json
import re

import pytest

KEYS = {"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY", "opencode": "OPENROUTER_API_KEY"}
SCRIPT = '#!/bin/sh\nfor file; do cat "$file" 2>/dev/null || echo absent; done\n'


def install(world, path, text=SCRIPT):
    file = world.write(path, text)
    file.chmod(0o755)
    return file


def link(world, path, target):
    world.make_folder(path.parent)
    path.symlink_to(target)
    world.environment["PATH"] = f"{path.parent}:{world.environment['PATH']}"


def with_profile(world, **profile):
    return f"-p {world.write(world.outside / 'p.json', json.dumps(profile))}"


@pytest.mark.parametrize("command, program, library, private", [
    (".npm-global/bin/claude", ".npm-global/lib/node_modules/@a/claude/cli", ".npm-global/lib/node_modules/dep/a", ".npm-global/etc/a"),
    ("tools/node_modules/.bin/claude", "tools/node_modules/a/node_modules/b/cli", "tools/node_modules/dep/a", "tools/notes"),
    (".nvm/v/bin/claude", ".nvm/v/lib/node_modules/claude/cli", ".nvm/v/lib/node_modules/dep/a", ".nvm/v/lib/node_modules/npm/npmrc"),
    (".local/bin/claude", ".local/share/claude/versions/2.1", None, ".local/share/claude/login"),
    ("bin/claude", ".claude/bin/claude", ".claude/lib/a", ".claude/.credentials.json"),
    ("links/claude", "bin/real", None, "lib/a"),
    ("bin/claude", "claude", None, ".ssh/key"),
], ids=["npm global", "node_modules", "nvm", "native", "a prefix", "the home as prefix", "in the home"])
def test_installation_is_shown_and_nothing_beside_it(world, command, program, library, private):
    program = install(world, world.home / program)
    link(world, world.home / command, program)
    files = f"{world.write(world.home / library, 'library ') if library else ''} {world.write(world.home / private, 'private')}"
    assert world.native(f"claude {files}").split() == ["library"] * bool(library) + ["private"]
    assert world.native(f"picket run -p claude -- claude {files}").split() == ["library"] * bool(library) + ["absent"]
    assert "Read-only" in world.run(f"picket run -p claude -- touch {program}").err


@pytest.mark.parametrize("line", ["/usr/bin/env -S runner", "RUNNER"])
def test_command_given_by_path_comes_with_its_interpreter(world, line):
    runner = install(world, world.outside / "runtime/runner", "#!/bin/sh\necho ran\n")
    link(world, world.outside / "bin/runner", runner)
    install(world, world.outside / "agent/gemini", f"#!{line.replace('RUNNER', str(runner))}\n")
    assert world.native("picket run -p gemini -- $OUT/agent/gemini") == "ran"
    assert world.run("picket run -p codex -- $OUT/agent/gemini").status == 127


@pytest.mark.parametrize("setup, entry, command", [
    ("mkdir bin; ln -s $TOOL bin/claude", "$W/bin", "cat"),
    ("ln -s ${TOOL%/*} bin", "$W/bin", "cat"),
    ("ln -s $TOOL claude", ".", "cat"),
    ("ln -s $TOOL hop; ln -s $W/hop $OUT/claude", "$OUT", "cat"),
    ("mkdir $OUT/bin; ln -s $TOOL $OUT/bin/claude", "$OUT/bin", "--write $OUT/bin cat"),
    ("ln -s $TOOL claude", "$W", "./claude"),
    ("printf '#!%s\\n' $TOOL >claude; chmod +x claude", "$W", "./claude"),
])
def test_nothing_is_shown_on_the_workspaces_word(world, setup, entry, command):
    world.environment["TOOL"] = str(install(world, world.outside / "private/node_modules/a/claude"))
    private = world.write(world.outside / "private/node_modules/a/data", "private")
    assert "private" in world.native(f"{setup}; PATH={entry}:$PATH claude {private}")
    result = world.run(f"PATH={entry}:$PATH picket run -q -p claude {command} {private}")
    assert result.out == "" and "No such file" in result.err


def test_program_that_a_users_profile_names_must_exist(world):
    result = world.run(f"picket run {with_profile(world, files={'programs': 'absent'})} -- true")
    assert result.status == 125 and "p.json:1: absent is not in PATH" in result.err


@pytest.mark.parametrize("agent", KEYS)
def test_key_is_optional_and_a_stand_in_that_lasts_as_the_home_does(world, agent):
    show, key = f"picket run -p {agent} -- sh -c 'echo ${{{KEYS[agent]}-unset}}'", "made-up-" + "k" * 30
    assert world.native(show) == "unset"
    first, second, elsewhere = world.native(f"export {KEYS[agent]}={key}; {show}; {show}; cd $OUT; {show}").split()
    assert first == second != elsewhere and first.startswith("picket") and len(first) == len(key)


def test_home_is_one_agents_in_one_workspace_whatever_is_added(world):
    world.environment["npm_config_registry"] = "https://npm.example.test"
    runs = ["-p claude", "-p claude -p node", "-p python -p claude -p github", "-p codex", "-p claude -w $OUT", "-p go", "-p rust -p node"]
    counts = world.native("; ".join(f"picket run {run} -- sh -c 'echo >>~/note; wc -l <~/note'" for run in runs))
    assert counts.split() == ["1", "2", "3", "1", "1", "1", "2"]


def test_telemetry_is_denied_and_logged_but_neither_summed_up_nor_learned(world):
    names = {"http-intake.logs.us5.datadoghq.com", "other.example.test"}
    result = world.run(world.picket(f"for name in {' '.join(names)}; do ! getent hosts $name || exit; done", "-p claude", quiet=False))
    assert result.status == 0 and {event["host"] for event in world.events() if event["event"] == "dns"} == names
    for output in result.err, world.native(f"picket learn {world.log}"):
        assert "other.example.test" in output and "datadog" not in output


def test_agent_without_a_profile_gets_a_hint_and_still_runs(world):
    install(world, "codex", "#!/bin/sh\necho ran\n")
    result = world.run("picket run -q ./codex")
    assert result.out == "ran\n" and "add `-p codex`" in result.err
    assert world.run("picket run -q -p codex ./codex; picket run -q true").err == ""


def test_content_is_read_only_and_not_logged(world):
    options = with_profile(world, files={"content": {"/etc/tool/a.conf": "replaced", "~/.toolrc": "hunter2", "/etc/tool/./a.conf": "a "}})
    assert world.confined("cat /etc/tool/a.conf ~/.toolrc", options) == "a hunter2"
    assert "hunter2" not in world.log.read_text() and not (world.home / ".toolrc").exists()
    assert world.attempt("open('/etc/tool/a.conf', 'w')", options) == "EROFS"


def test_content_joins_a_hosts_directory_and_yields_to_its_file(world):
    options = with_profile(world, files={"content": {f"{world.outside}/more/a": "given ", f"{world.outside}/canary": "given"}})
    assert world.confined("cat $OUT/more/a $OUT/canary", f"{options} --read $OUT") == "given given"
    assert world.confined("cat $OUT/canary", f"{options} --read $OUT/canary") == "canary"


@pytest.mark.parametrize("path, cause", [
    ("~/src/project/a", "the guest may write there"), ("/usr", "Is a directory"), ("/etc/passwd/a", "Not a directory"),
    ("/etc/resolv.conf", "Picket's to fill"), ("/proc/a", "Picket's to fill"), ("/etc/first/a", "which is a file"),
])
def test_content_that_could_not_be_shown_is_refused(world, path, cause):
    result = world.run(f"picket run {with_profile(world, files={'content': {'/etc/first': '', path: ''}})} -- true")
    assert result.status == 125 and cause in result.err


def test_audit_profile_logs_reads_and_stacks(world):
    world.confined("cat /etc/passwd; ! cat $OUT/canary", "-p audit")
    by_path = {event.get("path"): event for event in world.events()}
    assert by_path["/etc/passwd"]["verdict"] == "allow" and by_path[str(world.outside / "canary")]["stack"]


@pytest.mark.parametrize("typed, meant", [
    ("--alow a.test", "--allow"), ("--max_procs=3", "--max-procs"), ("-read /usr", "--read"), ("-p claude-code", "claude"),
    ("-p wrok", "work"), ("--bogus", None),
])
def test_mistyped_flag_or_profile_gets_a_suggestion(world, typed, meant):
    world.write(world.home / ".config/picket/profiles/work.yaml", "")
    result = world.run(f"picket run {typed} -- true")
    assert result.status == 125 and re.findall(r"did you mean (.*)\?", result.err) == [meant] * bool(meant)
