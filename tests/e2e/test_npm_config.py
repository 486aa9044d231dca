"""Which registry the node profile takes."""
import json

import pytest

DEFINITIONS = "node_modules/@npmcli/config/lib/definitions/definitions.js"
SOURCES = ["variable", "user", "global", "builtin", "default"]


def url(name):
    return f"https://{name}.example.test/"


@pytest.fixture
def npm(world):
    """The directory of a made-up npm, which must never be run. No other is in PATH."""
    prefix = world.outside / "node"
    for program in "bin/node", "lib/node_modules/npm/bin/npm-cli.js":
        world.write(prefix / program, "#!/bin/sh\nexit 1\n").chmod(0o755)
    (prefix / "bin/npm").symlink_to("../lib/node_modules/npm/bin/npm-cli.js")
    world.write(".npmrc", f"registry={url('workspace')}\n@a:registry={url('workspace')}\n")
    return prefix / "lib/node_modules/npm"


def run(world, path="$OUT/node/bin", command="/usr/bin/printenv npm_config_registry"):
    return world.run(f"PATH={path}:{world.programs} picket run -q -p node --audit {world.log} -- {command}")


@pytest.mark.parametrize("strongest", SOURCES)
def test_strongest_source_gives_the_registry_and_the_only_rules(world, npm, strongest):
    world.write(npm / DEFINITIONS, f"read: new Definition('registry', {{\n    default: '{url('default')}',\n")
    files = {"user": world.home / ".npmrc", "global": world.outside / "node/etc/npmrc", "builtin": npm / "npmrc"}
    for source in SOURCES[SOURCES.index(strongest):]:
        if source in files:
            world.write(files[source], f"registry={url(source)}")
        elif source == "variable":
            world.environment["NPM_CONFIG_REGISTRY"] = url(source)
    assert run(world).out == url(strongest) + "\n"
    host = f"{strongest}.example.test"
    assert world.events()[0]["policy"]["network"]["http"] == [f"GET,HEAD {host}/*", f"POST {host}/-/npm/v1/security/*"]


@pytest.mark.parametrize("text", [
    '\ufeffregistry = "https://a.example.test/npm"\r\n',
    "registry=https://old.example.test\nregistry=https://a.example.test/npm/ ; the mirror\n#registry=https://b.example.test\n",
    "registry=https://${SITE}${UNSET?}.example.test/npm\n[other]\nregistry=https://b.example.test\n",
    "registry=https://me:hunter2@a.example.test/npm\n//a.example.test/:_authToken=hunter2\n",
    "globalconfig=~/site\n", "prefix=${HOME}/prefix\n",
])
def test_npmrc_is_read_as_npm_reads_it(world, npm, text):
    world.environment["SITE"] = "a"
    world.write(world.home / ".npmrc", text)
    world.write(world.home / ("site" if "site" in text else "prefix/etc/npmrc"), "registry=https://a.example.test/npm")
    assert run(world).out == "https://a.example.test/npm/\n" and "hunter2" not in world.log.read_text()


def test_flag_outranks_the_environment(world, npm):
    world.environment["npm_config_registry"] = url("a")
    assert world.confined("echo $npm_config_registry", f"-p node -e npm_config_registry={url('b')}") == url("b")


def test_users_scopes_have_their_registries(world, npm):
    world.write(world.home / ".npmrc", f"registry={url('a')}\n@site:registry={url('b')}\n")
    assert run(world, command="/bin/sh -c '/bin/cat $npm_config_globalconfig'").out == f"@site:registry={url('b')}\n"
    assert "GET,HEAD b.example.test/*" in json.dumps(world.events()[0])


@pytest.mark.parametrize("setup, cause", [
    ("", "cannot tell which registry"),
    ("cp -a $OUT/node .; echo registry=https://a.example.test >node/lib/node_modules/npm/npmrc", "cannot tell which registry"),
    ("ln -s $W/.npmrc ~", "the guest could write it"),
    ("echo globalconfig=$W/.npmrc >~/.npmrc", "the guest could write it"),
    ("echo registry=a.example.test >~/.npmrc", "/.npmrc: the registry is not an http"),
    ("echo 'registry=https://*.example.test' >~/.npmrc", "a wildcard"),
    ("echo 'registry=https://${UNSET}/' >~/.npmrc", "not set"),
    ("echo registry=https://me:hunter2/@a.example.test >~/.npmrc", "the registry's URL has"),
])
def test_run_is_refused_without_a_registry_to_believe(world, npm, setup, cause):
    world.native(setup)
    result = run(world, "$W/node/bin:$OUT/node/bin")
    assert result.status == 125 and cause in result.err and "hunter2" not in result.err


@pytest.mark.long
def test_default_is_that_of_the_real_npm(world):
    expected = world.native("cd ~ && npm config get registry")
    assert world.native("picket run -p node -- printenv npm_config_registry") == expected.rstrip("/") + "/"
