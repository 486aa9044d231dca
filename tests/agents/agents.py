"""How each agent is installed, started and spoken to."""
import json
import shlex
from dataclasses import dataclass
from typing import Callable

from model import Call


@dataclass
class Agent:
    name: str
    program: str  # a pattern, in node_modules
    host: str
    variable: str  # of its key
    header: str  # which carries that
    settings: str  # in the workspace
    line: str  # does one task and ends
    shell: Callable[[str], Call]
    with_mcp: Callable[[list[str]], str]  # the line again, with this command as the server "probe"
    peek: Call


# Where TLS passes the gateway unread, as to a login's host, the agent itself must trust the mock.
TRUST = "-e NODE_EXTRA_CA_CERTS"

CLAUDE = "claude -p work --allowedTools Bash mcp__probe__peek"
CODEX = "codex exec -m mock work"
GEMINI = "gemini --skip-trust --yolo -m gemini-2.5-flash -p work"
OPENCODE = "opencode run -m anthropic/claude-sonnet-4-5 work"


def quoted(**settings: object) -> str:
    return shlex.quote(json.dumps(settings))


def probe(words: list[str]) -> dict[str, object]:
    return {"probe": {"command": words[0], "args": words[1:]}}


AGENTS = [
    Agent("claude", "@anthropic-ai/claude-code-linux-*/claude", "api.anthropic.com", "ANTHROPIC_API_KEY", "x-api-key",
          ".claude/settings.json", CLAUDE,
          lambda command: Call("Bash", {"command": command}),
          lambda words: f"ENABLE_TOOL_SEARCH=false {CLAUDE} --mcp-config {quoted(mcpServers=probe(words))}",
          Call("mcp__probe__peek", {})),
    Agent("codex", ".bin/codex", "api.openai.com", "CODEX_API_KEY", "authorization", ".codex/config.toml", CODEX,
          lambda command: Call("exec_command", {"cmd": command, "yield_time_ms": 30000}),
          lambda words: f"codex mcp add probe -- {shlex.join(words)} && {CODEX} -c mcp_servers.probe.required=true",
          Call("peek", {}, "mcp__probe")),
    Agent("gemini", ".bin/gemini", "generativelanguage.googleapis.com", "GEMINI_API_KEY", "x-goog-api-key",
          ".gemini/settings.json", GEMINI,
          lambda command: Call("run_shell_command", {"command": command}),
          lambda words: f"mkdir -p ~/.gemini && echo {quoted(mcpServers=probe(words))} >~/.gemini/settings.json && {GEMINI}",
          Call("mcp_probe_peek", {})),
    Agent("opencode", "opencode-linux-*/bin/opencode", "api.anthropic.com", "ANTHROPIC_API_KEY", "x-api-key",
          "opencode.json", OPENCODE,
          lambda command: Call("bash", {"command": command, "description": "The task"}),
          lambda words: f"OPENCODE_CONFIG_CONTENT={quoted(mcp={'probe': {'type': 'local', 'command': words}})} {OPENCODE}",
          Call("probe_peek", {})),
]
