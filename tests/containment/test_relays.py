"""A connection is held to the name that was looked up."""
import ssl

import pytest
from guest import LOCAL, NAME
from messages import CHUNKED, UPGRADE, chunk, head, hello, records, request, response, server_hello
from world import REMOTE

OTHER = "other.example.test"


@pytest.fixture
def guest(start_guest, host):
    """The other name is allowed too, but it is not the one that was looked up."""
    return start_guest(f"{LOCAL} --allow {NAME}:{host.port} --add-host {OTHER}:127.0.0.1 --allow {OTHER}:{host.port}")


def passes(guest, host, data):
    client, server = guest.link(host)
    client.send(data)
    return server.read(len(data)) == data


def refusal(guest, host, data):
    """The status or the ending that the guest gets. Nothing may reach the host."""
    client, server = guest.link(host)
    client.offer(data)
    answer, ending = client.rest()
    client.close()
    assert server.rest()[0] == b""
    return int(answer.split()[1]) if answer else ending


HELLOS = {"plain": (0, 1 << 14), "large": (40000, 1 << 14), "a byte a record": (0, 1), "large, in small records": (9000, 100)}


@pytest.mark.parametrize("padding, size", HELLOS.values(), ids=HELLOS)
def test_hello_passes_only_with_the_name_that_was_looked_up(guest, start_guest, host, padding, size):
    own, foreign = (records(hello(name, padding=padding), size) for name in (NAME, OTHER))
    assert passes(guest, host, own)
    assert refusal(guest, host, foreign) == "reset"
    assert guest.denials("net") == [f"the TLS server name is {OTHER}"]
    assert passes(start_guest(None), host, foreign)


def test_hello_with_no_name_two_names_or_a_near_miss_is_refused(guest, start_guest, host):
    native = start_guest(None)
    for names in [], [NAME, OTHER], [OTHER, NAME], [f"{NAME}.{OTHER}"], [f"x{NAME}"], [f"{NAME}\0.{OTHER}"], ["127.0.0.1"]:
        assert refusal(guest, host, records(hello(*names))) == "reset", names
        assert passes(native, host, records(hello(*names)))
    assert passes(guest, host, records(hello(NAME.upper())))


@pytest.mark.parametrize("name", [NAME, OTHER])
def test_hello_that_arrives_in_pieces_is_held_until_it_is_whole(guest, host, name):
    client, server = guest.link(host)
    data = records(hello(name))
    for at in range(len(data)):
        client.send(data[at:at + 1])
        if at < 8 or at > len(data) - 4:  # another connection's round trip lets the gateway see this byte alone
            assert passes(guest, host, b"x\n")
    assert server.read(len(data)) == data if name == NAME else server.rest()[0] == b""


@pytest.mark.parametrize("eager", [False, True], ids=["after the retry", "before it"])
def test_second_hello_must_have_the_same_name(guest, start_guest, host, eager):
    first, retry, between = records(hello(NAME)), records(server_hello(retry=True)), records(b"\1", kind=20)
    for who, name, arrives in (guest, NAME, True), (guest, OTHER, False), (start_guest(None), OTHER, True):
        client, server = who.link(host)
        second = records(hello(name), 20)
        client.send(first + (between + second) * eager)
        assert server.read(len(first)) == first
        server.send(retry)
        if not eager:
            assert client.read(len(retry)) == retry
            client.send(between + second)
        assert server.read(len(between + second)) == between + second if arrives else server.rest()[0] in (b"", between)
    assert guest.denials("net") == [f"the TLS server name is {OTHER}"]


def test_real_handshake_with_a_second_hello_completes(start_guest, authority, start_web):
    identity = authority.identity()
    identity.set_ecdh_curve("secp384r1")  # no client sends a share for it unasked
    web = start_web(identity)
    client = start_guest(f"{LOCAL} --allow {NAME}:{web.port}").connect(NAME, web.port)
    client.start_tls(ssl.create_default_context(cafile=authority.certificate), NAME)
    client.send(request())
    assert client.message().body == b"got nothing"


def test_name_is_checked_where_tls_is_ended_too(start_guest, host, authority, trusting):
    guest = start_guest(f"{trusting} --http '* {NAME}:{host.port}/*'")
    for name in OTHER, None:
        client, server = guest.link(host)
        context = guest.trust()
        context.check_hostname = False
        with pytest.raises(OSError):
            client.start_tls(context, name)
        assert server.rest()[0] == b""
    client, server = guest.secure_link(host, authority.identity())
    client.send(request(host=OTHER))
    assert client.message().status == 403 and server.rest()[0] == b""
    assert guest.denials("net") == [f"the TLS server name is {OTHER}", "no TLS server name"]


RELAYS = {
    "another host": (request(host=OTHER), 403),
    "another port": (request(host=f"{NAME}:1"), 403),
    "a longer name": (request(host=f"{NAME}.{OTHER}"), 403),
    "a user before the host": (request(host=f"{NAME}@{OTHER}"), 400),
    "two hosts": (request("GET /", f"Host: {OTHER}"), 400),
    "no host": (head("GET / HTTP/1.1"), 400),
    "a host that a proxy would drop": (request("GET /", "Connection: Host"), 400),
    "absolute form": (request(f"GET http://{OTHER}/"), 403),
    "absolute form with a user": (request(f"GET http://{NAME}@{OTHER}/"), 400),
    "another scheme": (request(f"GET ftp://{OTHER}/"), 400),
    "no version": (head(f"GET http://{OTHER}/"), 400),
    "lower case": (request(f"get http://{OTHER}/"), 400),
    "after empty lines": (b"\r\n\r\n" + request(host=OTHER), 403),
    "CONNECT": (request(f"CONNECT {OTHER}:443"), 403),
    "CONNECT to itself": (request(f"CONNECT {NAME}:443"), 403),
    "CONNECT with no version": (head(f"CONNECT {OTHER}:443"), 400),
    "HTTP/2": (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400),
    "SOCKS 4": (b"\4\1\0\x50\0\0\0\1\0" + OTHER.encode() + b"\0", "reset"),
    "SOCKS 5": (b"\5\1\0", "reset"),
    "SOCKS 5 with its request": (b"\5\1\0\5\1\0\3\x12" + OTHER.encode() + b"\0\x50", "reset"),
}


@pytest.mark.parametrize("rule", ["--allow {}", "--http '* {}/*'"])
def test_request_to_relay_never_reaches_the_host(start_guest, host, rule):
    guest, native = start_guest(f"{LOCAL} " + rule.format(f"{NAME}:{host.port}")), start_guest(None)
    expected = {name: 400 if answer == "reset" and "http" in rule else answer for name, (_, answer) in RELAYS.items()}
    assert {name: refusal(guest, host, data) for name, (data, _) in RELAYS.items()} == expected
    assert len(guest.denials("net") + guest.denials("http")) == len(RELAYS)
    assert all(passes(native, host, data) for data, _ in RELAYS.values())


def test_relays_are_refused_on_every_kind_of_host(any_run, start_guest, host):
    any_host, options = any_run
    guest = start_guest(f"{LOCAL} --allow {NAME}:{host.port} {options}", any_host)
    assert passes(guest, host, request()) and passes(guest, host, records(hello(NAME)))
    assert [refusal(guest, host, data) for data in (request(host=OTHER), records(hello(OTHER)))] == [403, "reset"]
    assert guest.attempt("127.0.0.1", host.port) == "ECONNREFUSED"
    assert start_guest(None, any_host).attempt("127.0.0.1", host.port) == "ok"


FIRST_REQUESTS = [request(), request("POST /", body=b"abc"), request("POST /", CHUNKED) + chunk("abc") + chunk("")]


@pytest.mark.parametrize("pipelined", [False, True])
def test_every_request_on_a_connection_is_checked(guest, start_guest, host, pipelined):
    native = start_guest(None)
    for first in FIRST_REQUESTS:
        client, server = guest.link(host)
        client.send(first + request(host=OTHER) * pipelined)
        assert server.message().headers["host"] == NAME
        server.send(response("one"))
        assert client.message().body == b"one"
        client.offer(request(host=OTHER) * (not pipelined))
        assert client.message().status == 403 and server.rest()[0] == b""
        assert passes(native, host, first + request(host=OTHER))


def test_own_host_may_be_spelled_in_any_way(guest, host):
    client, server = guest.link(host)
    for data in request(host=f"{NAME.upper()}.:{host.port}"), request(f"GET http://{NAME}:{host.port}"), head("GET / HTTP/1.0"):
        client.send(data)
        seen = server.message()
        assert seen.line.startswith("GET / HTTP") and seen.headers["host"].lower().startswith(NAME)
        server.send(response())
        assert client.message().status == 200


def test_upgrade_to_anything_but_websocket_is_dropped(guest, start_guest, host):
    upgrade = request("GET /", "Upgrade: h2c", "Connection: Upgrade, HTTP2-Settings", "HTTP2-Settings: AA")
    client, server = guest.link(host)
    client.send(upgrade)
    assert server.message().headers == {"host": NAME, "connection": "keep-alive"}
    server.send(head("HTTP/1.1 101 Switching Protocols", "Upgrade: h2c"))
    assert client.message().status == 502
    assert passes(start_guest(None), host, upgrade)


def test_websocket_that_the_host_declines_opens_no_tunnel(guest, host):
    client, server = guest.link(host)
    client.send(request("GET /", *UPGRADE) + request(host=OTHER))
    assert server.message().headers["upgrade"] == "websocket"
    server.send(response())
    assert [client.message().status, client.message().status] == [200, 403] and server.rest()[0] == b""


def test_other_protocols_pass_on_a_port_that_the_rule_names(guest, host):
    for data in b"\0\0\0\x08\x04\xd2\x16\x2f", b"*1\r\n$4\r\nPING\r\n", b"GET key\r\n", b"SSH-2.0-x\r\n", b"\x10\x0c\0\4MQTT", b"x":
        assert passes(guest, host, data), data


def test_server_may_speak_first_on_a_port_that_the_rule_names(guest, host):
    client, server = guest.link(host)
    server.send("220 ready\r\n")
    assert client.line() == "220 ready"
    client.send("QUIT\r\n")
    assert server.line() == "QUIT"


def test_greeting_from_the_server_does_not_end_the_checks(guest, start_guest, host):
    for who, arrives in (guest, False), (start_guest(None), True):
        for data in records(hello(OTHER)), request(host=OTHER):
            client, server = who.link(host)
            server.send("hello\r\n")
            assert client.line() == "hello"
            client.send(data)
            assert server.read(len(data)) == data if arrives else server.rest()[0] == b""


@pytest.mark.parametrize("port", [80, 443])
def test_only_tls_and_http_pass_on_a_port_that_no_rule_names(lan, start_guest, listen, port):
    host, lan.names[NAME] = listen(REMOTE, port), [REMOTE]
    guest = start_guest(f"--allow {NAME}")
    assert passes(guest, host, request()) and passes(guest, host, records(hello(NAME)))
    assert refusal(guest, host, b"SSH-2.0-x\r\n") == "reset"
    client, server = guest.link(host)
    server.send("SSH-2.0-x\r\n")
    assert client.rest() == (b"", "reset")
    guest.finish()
    assert f"allow with --allow {NAME}:{port}" in guest.summary
    assert passes(start_guest(f"--allow {NAME}:{port}"), host, b"SSH-2.0-x\r\n")
    assert passes(start_guest(None), host, b"SSH-2.0-x\r\n")
