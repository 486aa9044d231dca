"""Malformed input and stalls end one connection, and are logged."""
import re
import pytest
from guest import LOCAL, NAME
from messages import CHUNKED, chunk, head, hello, records, request, response


@pytest.fixture(params=["--allow {}", "--http '* {}/*'", "--secret TOKEN@{}"], ids=["allow", "http", "secret"])
def guest(request, world, start_guest, host, trusting):
    world.environment["TOKEN"] = "the-real-value"
    return start_guest(f"{trusting} " + request.param.format(f"{NAME}:{host.port}"))


def works(client, server):
    client.send(request())
    server.message()
    server.send(response("well"))
    return client.message().body == b"well"


BAD_HEADERS = {
    "two lengths": ["Content-Length: 1", "Content-Length: 2"], "a length twice": ["Content-Length: 1"] * 2,
    "length and chunks": ["Content-Length: 1", CHUNKED], "chunks and length": [CHUNKED, "Content-Length: 1"],
    "chunks twice": [CHUNKED] * 2, "another coding": ["Transfer-Encoding: gzip, chunked"], "a near coding": ["Transfer-Encoding: xchunked"],
    "a signed length": ["Content-Length: +1"], "a list of lengths": ["Content-Length: 1, 1"],
    "a huge length": [f"Content-Length: {2 ** 64}"], "a blank before the colon": ["Content-Length : 1"], "a fold": ["A: b", " c"],
    "a bare CR": ["A: b\rC: d"], "a NUL": ["A: \0"], "no colon": ["nothing"], "no name": [": a"],
}
BAD_REQUESTS = {
    **{name: request("POST /", *headers) for name, headers in BAD_HEADERS.items()},
    "a bare LF": request("GET /", "A: b\nC: d"), "an unknown method": request("BREW /"), "a blank in the path": request("GET /a b"),
    "another version": head("GET / HTTP/3.0", f"Host: {NAME}"), "chunks in 1.0": head("POST / HTTP/1.0", CHUNKED),
    "a bad chunk": request("POST /", CHUNKED) + b"zz\r\n", "a long chunk": request("POST /", CHUNKED) + b"1\r\nabc\r\n0\r\n\r\n",
    "a host in a trailer": request("POST /", CHUNKED) + b"0\r\n" + head("Host: other.test"),
}


def test_malformed_request_gets_a_400_and_others_go_on(guest, start_guest, host):
    bystander, native, got = guest.link(host), start_guest(None), {}
    for name, data in BAD_REQUESTS.items():
        client, server = guest.link(host)
        client.send(data)
        got[name] = client.message().status, client.rest(), server.rest()[0]
        client, server = native.link(host)
        client.send(data)
        assert server.read(len(data)) == data
    assert got == dict.fromkeys(BAD_REQUESTS, (400, (b"", "closed"), b""))
    assert works(*bystander) and len(guest.denials("http")) == len(BAD_REQUESTS)


def test_bad_chunk_after_good_ones_never_completes_the_request(guest, host):
    client, server = guest.link(host)
    client.send(request("POST /", CHUNKED) + chunk("good"))
    assert server.head() and server.chunk() == b"good"
    client.send(b"-1\r\n" + chunk(""))
    assert client.message().status == 400 and server.rest()[0] == b""


def test_malformed_response_becomes_a_502(guest, host):
    answers = {**{name: head("HTTP/1.1 200 OK", *headers) for name, headers in BAD_HEADERS.items()}, "not HTTP": b"\0\1\2",
               "no status": head("HTTP/1.1 OK"), "over 64 KiB": response("", "A: " + "a" * 65536)}
    answers = {name: data for name, data in answers.items() if not re.search(rb"(Content-Length: \d+\r\n)\1", data)}  # forgiven
    got = {}
    for name, data in answers.items():
        client, server = guest.link(host)
        client.send(request())
        server.message()
        server.offer(data)
        got[name] = client.message().status, client.rest()
    assert got == dict.fromkeys(answers, (502, (b"", "closed")))
    assert len(guest.denials("http")) == len(answers)


@pytest.mark.parametrize("rest, ending", [(b"zz\r\n", "reset"), (b"", "closed")], ids=["a bad chunk", "an early end"])
def test_response_that_breaks_off_does_not_look_whole(guest, host, rest, ending):
    client, server = guest.link(host)
    client.send(request())
    server.message()
    server.send(head("HTTP/1.1 200 OK", CHUNKED) + chunk("good\n"))
    assert client.head() and client.chunk() == b"good\n"
    server.send(rest)
    server.close()
    assert client.rest() == (b"", ending)
    [event] = guest.events("http")
    assert event["verdict"] == "deny" if rest else event["error"] == "the response was cut short"


def test_head_may_have_64_kib_and_no_more(guest, host):
    def sized(size):
        return request("GET /", "A: " + "a" * (size - len(request("GET /", "A: "))))

    client, server = guest.link(host)
    client.send(sized(65536))
    assert len(server.message().headers["a"]) > 65000
    for data in sized(65537), b"GET /" + b"a" * 70000:
        client, server = guest.link(host)
        client.offer(data)
        assert client.message().status == 431 and server.rest()[0] == b""
    assert guest.denials("http") == ["headers over 64 KiB"] * 2


def test_malformed_tls_gets_a_reset(guest, host):
    good = hello(NAME)
    bad = [records(b"\2" + good[1:]), records(good[:-1] + b"\0"), records(good[:38] + b"\xff" + good[39:]), records(b"\1\0\0\1x"),
           b"\x16\3\1\xff\xff" + good, records(good[:9]) + records(b"x", kind=23), records(b"\1\xff\xff\xff" + bytes(200000))]
    bystander = guest.link(host)
    for data in bad:
        client, server = guest.link(host)
        client.offer(data)
        answer, ending = client.rest()
        assert answer[:1] in (b"", b"\x15") and server.rest()[0] == b"", data[:60]  # OpenSSL may send an alert first
        assert ending == "reset" or len(data) > 65536  # a send may have been the one to hear of it
    assert works(*bystander) and len(guest.denials("net")) == len(bad)


def test_message_that_breaks_off_before_it_can_be_judged_does_not_pass(guest, host):
    pieces = [b"GET http://other.test/", request()[:-2], records(hello(NAME))[:-1]]
    for data in pieces:
        client, server = guest.link(host)
        client.send(data)
        client.shut()
        assert server.rest()[0] == b""
    assert len(guest.denials("net") + guest.denials("http")) == len(pieces)


def test_damaged_record_after_the_handshake_is_logged(start_guest, host, authority, trusting):
    guest = start_guest(f"{trusting} --http '* {NAME}:{host.port}/*'")
    client, server = guest.secure_link(host, authority.identity())
    with open(client.socket.fileno(), "wb", closefd=False) as beneath:
        beneath.write(records(bytes(40), kind=23))
    assert server.rest()[0] == b"" and guest.denials("net") == ["malformed TLS"]


def outlast(stalled):
    for client in stalled:
        client.socket.settimeout(120)
    return [client.rest() for client in stalled]


def test_guest_that_stalls_is_reset_but_idle_connections_stay(start_guest, host, listen, authority, trusting):
    ended = listen()
    guest = start_guest(f"{trusting} --allow {NAME}:{host.port} --http '* {NAME}:{ended.port}/*'")
    unused, idle, waiting, uploading = (guest.link(host) for _ in range(4))
    assert works(*idle)
    waiting[0].send(request())
    uploading[0].send(request("POST /", "Content-Length: 2") + b"a")
    stalled = []
    for to, data in (host, records(hello(NAME))[:-1]), (host, request()[:-1]), (host, b"GE"), (ended, records(hello(NAME))[:-1]):
        stalled.append(guest.link(to)[0])
        stalled[-1].send(data)
    assert works(*guest.link(host))
    assert outlast(stalled) == [(b"", "reset")] * len(stalled)

    assert works(*unused) and works(*idle)
    waiting[1].send(response())
    uploading[0].send("b")
    assert waiting[0].message().status == 200 and uploading[1].message().body == b"ab"
    assert ["stalled" in rule for rule in guest.denials("net")] == [True] * len(stalled)


@pytest.mark.long
def test_host_that_stalls_and_guest_that_never_speaks_are_reset(start_guest, host, listen):
    ended = listen()
    guest = start_guest(f"{LOCAL} --allow {NAME}:{host.port} --http '* {NAME}:{ended.port}/*'")
    (in_head, server), (unanswered, _), (silent, _), (in_handshake, _) = (guest.link(to) for to in (host, host, ended, ended))
    in_head.send(request())
    server.send("HTTP/1.1 200 OK\r\n")
    unanswered.send(records(hello(NAME)))
    in_handshake.start_tls(guest.trust(), NAME)
    assert outlast([in_head, unanswered, silent]) == [(b"", "reset")] * 3 and in_handshake.rest()[1] != "closed"
    assert ["stalled" in rule for rule in guest.denials("net")] == [True] * 4
