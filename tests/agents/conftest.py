"""Real agents run only under tests/agents/run: in its network namespace, with a made-up key and a throw-away home."""
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from agents import AGENTS
from model import Model
from world import REMOTE

ROOTS = "/etc/ssl/certs/ca-certificates.crt"
INSTALLED = os.environ.get("PICKET_AGENTS")
collect_ignore_glob = [] if INSTALLED else ["*"]


@pytest.fixture(scope="session")
def modules():
    """Mounted where an ordinary user can reach it, which is outside the default view."""
    if not REMOTE:
        pytest.exit("real agents need a network namespace; use tests/agents/run", 1)
    folder = Path(tempfile.mkdtemp(prefix="agents", dir="/tmp"))
    folder.chmod(0o755)
    subprocess.run(["mount", "-n", "--bind", "-o", "ro", INSTALLED, folder], check=True)
    yield folder / "node_modules"
    subprocess.run(["umount", "-n", "--lazy", folder], check=True)
    folder.rmdir()


@pytest.fixture(params=AGENTS, ids=lambda agent: agent.name)
def agent(request):
    return request.param


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def api(agent, modules, model, world, lan, start_web, authority):
    """The mock, under the API's own name. The world is a user's who has installed the agent and set its key."""
    program = min(modules.glob(agent.program), key=lambda path: len(str(path)))  # not a build for musl or old CPUs
    world.make_folder(world.home / ".npm-global/bin")
    (world.home / ".npm-global/bin" / agent.name).symlink_to(program)
    # The system's roots too, since some agents take long to read them and would do so only when confined.
    roots = world.write(world.outside / "roots.pem", Path(ROOTS).read_text() + authority.certificate.read_text())
    world.environment.update({
        "PATH": f"{world.home}/.npm-global/bin:{world.environment['PATH']}", "SHELL": "/bin/bash",
        agent.variable: f"sk-made-up-{os.urandom(16).hex()}",
        "SSL_CERT_FILE": str(roots), "NODE_EXTRA_CA_CERTS": str(authority.certificate)})
    world.repository()
    names = [agent.host, "platform.claude.com", "chatgpt.com", "models.opencode.ai"]  # lest it wait for one of these
    lan.names.update(dict.fromkeys(names, [REMOTE]))
    return start_web(authority.identity(",".join(f"DNS:{name}" for name in names)), REMOTE, 443, model)
