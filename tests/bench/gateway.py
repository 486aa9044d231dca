"""Downloads from a server on loopback, directly and through the gateway."""
import subprocess
from dataclasses import dataclass
from pathlib import Path

from runs import Runners, in_turn, measure, peak_memory_mib, print_heading

NAME = "bench.test"
GIB = 1 << 30
HELD = 1000
LEAST_SHARE, MOST_ADDED_MS, MEMORY_LIMIT_MIB = 0.5, 1, 64


@dataclass
class Route:
    title: str
    protocol: str
    ends_tls: bool = False


ROUTES = [Route("TCP", "raw"), Route("HTTP", "http"), Route("TLS, passed on", "tls"), Route("TLS, ended", "tls", True)]


@dataclass
class Bench:
    """Each method prints a table, and returns the targets that it missed. Those hold where no TLS is spoken."""
    build: Path
    port: int
    certificate: Path
    folder: Path
    environment: dict[str, str]
    rounds: int

    def runners(self, route: Route) -> Runners:
        peer = str(self.build / "tests/bench/peer")
        rule = ["--allow", f"{NAME}:{self.port}"]
        if route.ends_tls:
            rule = ["--http", f"GET {NAME}:{self.port}/*", "--upstream-ca", str(self.certificate)]
        picket = [str(self.build / "picket"), "run", "-q", "--read", peer, "--add-host", f"{NAME}:127.0.0.1", *rule, "--"]
        container = [str(self.build / "tests/support/restrict"), "container", *picket]
        return {"direct": [], "Picket": picket, "Picket, container": container}

    def client(self, route: Route, confined: bool, size: int, times: int = 1, held: int = 0) -> list[str]:
        host = NAME if confined else "127.0.0.1"
        return [str(self.build / "tests/bench/peer"), route.protocol, NAME, host, *map(str, (self.port, size, times, held))]

    def download(self, route: Route, size: int, times: int = 1) -> dict[str, float]:
        """Seconds by the client's own clock, so that start-up is left out."""
        def seconds(prefix: list[str]) -> float:
            command = prefix + self.client(route, bool(prefix), size, times)
            return float(subprocess.check_output(command, cwd=self.folder, env=self.environment))
        return in_turn(self.runners(route), self.rounds, seconds)

    def throughput(self) -> list[str]:
        missed = []
        print_heading("a download", *self.runners(ROUTES[0]))
        for route in ROUTES:
            size = GIB // 4 if route.protocol == "tls" else GIB
            direct, *confined = (size / GIB / seconds for seconds in self.download(route, size).values())
            cells = [f"{rate:.2f} GiB/s ({rate / direct:.0%})" for rate in confined]
            print(f"| {route.title} | {direct:.2f} GiB/s |", " | ".join(cells), "|", flush=True)
            if route.protocol != "tls" and min(confined) < LEAST_SHARE * direct:
                missed.append(f"{route.title}: under {LEAST_SHARE:.0%} of a direct download's speed")
        return missed

    def latency(self) -> list[str]:
        missed = []
        print_heading("a connection", *self.runners(ROUTES[0]))
        for route in ROUTES:
            times = 50 if route.protocol == "tls" else 200
            direct, *confined = (seconds * 1000 for seconds in self.download(route, 1, times).values())
            cells = [f"{ms - direct:+.2f} ms" for ms in confined]
            print(f"| {route.title} | {direct:.2f} ms |", " | ".join(cells), "|", flush=True)
            if route.protocol != "tls" and confined[0] - direct >= MOST_ADDED_MS:
                missed.append(f"{route.title}: {MOST_ADDED_MS} ms or more added to a connection")
        return missed

    def memory(self) -> list[str]:
        missed = []
        print_heading(f"2 GiB, with {HELD:,} more connections open", "supervisor", "gateway", "together")
        for route in ROUTES:
            command = self.client(route, True, 2 * GIB, held=HELD)
            supervisor, gateway = peak_memory_mib(self.runners(route)["Picket"], command, self.folder, self.environment)
            print(f"| {route.title} | {supervisor:.1f} MiB | {gateway:.1f} MiB | {supervisor + gateway:.1f} MiB |", flush=True)
            if not route.ends_tls and supervisor + gateway > MEMORY_LIMIT_MIB:
                missed.append(f"{route.title}: over {MEMORY_LIMIT_MIB} MiB")
        return missed

    def start_up(self) -> None:
        runners = {
            "no gateway": [str(self.build / "picket"), "run", "-q", "--"],
            "a gateway": self.runners(ROUTES[0])["Picket"],
            "a gateway that ends TLS": self.runners(ROUTES[-1])["Picket"],
        }
        print_heading("", *runners)
        medians = measure(runners, ["true"], self.folder, self.environment, self.rounds)
        print("| start-up and exit |", " | ".join(f"{seconds * 1000:.1f} ms" for seconds in medians.values()), "|")


def run(build: Path, home: Path, environment: dict[str, str], rounds: int) -> list[str]:
    certificate, folder = home / "server.pem", home / "workspace"
    folder.mkdir()
    with subprocess.Popen([build / "tests/bench/peer", "serve", NAME, certificate], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            bench = Bench(build, int(server.stdout.readline()), certificate, folder, environment, rounds)
            missed = bench.throughput() + bench.latency() + bench.memory()
            bench.start_up()
            return missed
        finally:
            server.kill()
