"""Clients that speak HTTP over a bare socket, as a line's controller may."""

import socket

import pytest

BODY = b'{"rows": [[84, 58]]}'


def head(*more):
    lines = [b"POST /v1/models/fruit/predict HTTP/1.1", b"Host: localhost", *more]
    return b"\r\n".join([*lines, b"Content-Length: %d" % len(BODY), b"", b""])


@pytest.fixture
def connection(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as own:
        yield own


def test_a_small_answer_arrives_whole(connection):
    for _ in range(20):
        connection.sendall(head() + BODY)
        assert connection.recv(2**16).endswith(b"}}}}")


def test_pipelined_requests_are_all_answered_before_the_connection_closes(connection):
    connection.sendall((head() + BODY) * 4 + head(b"Connection: close") + BODY)
    assert connection.makefile("rb").read().count(b'"decisions"') == 5


def test_a_client_that_stops_sending_still_gets_its_answer(connection):
    connection.sendall(head() + BODY)
    connection.shutdown(socket.SHUT_WR)
    assert b'"decisions"' in connection.makefile("rb").read()


def test_a_client_that_waits_is_told_to_continue(connection):
    connection.sendall(head(b"Expect: 100-continue"))
    assert connection.recv(2**16).startswith(b"HTTP/1.1 100")
    connection.sendall(BODY)
    assert b'"decisions"' in connection.recv(2**16)
