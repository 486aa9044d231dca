#include "tests/unit/pieces.h"
#include "tests/unit/unit.h"

#define GET "GET / HTTP/1.1\r\n"
#define POST "POST / HTTP/1.1\r\n"
#define OK "HTTP/1.1 200 OK\r\n"

static const size_t steps[] = {1, 3, SIZE_MAX};

static struct outcome feed(const struct text *input, size_t step)
{
    AUTO_HEAD struct head head = {0};
    return feed_head(input, step, !starts_with(input->data, "HTTP"), &head);
}

static const struct {
    const char *given, *written;
} heads[] = {
    {"\r\n" GET "A:\t b c \r\nEmpty:\r\na:\xff\r\n\r\n", GET "A: b c\r\nEmpty: \r\na: \xff\r\n\r\n"},
    {"PURGE /\xc3\xa9?a HTTP/1.0\r\n\r\n", "PURGE /%C3%A9?a HTTP/1.0\r\n\r\n"},
    {POST "Transfer-Encoding: Chunked \r\n\r\n", POST "Transfer-Encoding: Chunked\r\n\r\n"},
    {"HTTP/1.0 404 Not here\nA: b\n\n", "HTTP/1.0 404 Not here\r\nA: b\r\n\r\n"},
    {"HTTP/1.1 204\r\n\r\n", "HTTP/1.1 204 \r\n\r\n"},
};

TEST_EACH(a_head_is_written_in_one_spelling_and_what_follows_stays, heads)
{
    AUTO_TEXT struct text input = {0};
    text_format(&input, "%s\r\nmore", row->given);
    FOR_EACH(step, steps, ARRAY_LEN(steps)) {
        AUTO_OUTCOME struct outcome outcome = feed(&input, *step);
        ck_assert_str_eq(outcome.written.data, row->written);
        ck_assert_uint_eq(outcome.used, strlen(row->given));
    }
}

static const struct {
    struct text given;
    const char *fault;
} faults[] = {
    {BYTES(POST "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Content-Length: 1\r\ncontent-length: 1\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Content-Length: 1, 1\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Content-Length: +1\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Content-Length:\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Content-Length: 9223372036854775808\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Transfer-Encoding: gzip, chunked\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Transfer-Encoding: identity\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Transfer-Encoding:\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n"), "ambiguous"},
    {BYTES("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n"), "ambiguous"},
    {BYTES(OK "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n"), "ambiguous"},
    {BYTES(POST "Content-Length : 1\r\n\r\n"), ""}, /* which fault depends on the version of llhttp */
    {BYTES(GET ": a\r\n\r\n"), ""},
    {BYTES(GET "A: b\r\n c\r\n\r\n"), "folded"},
    {BYTES(GET "A: b\nHost: c\r\n\r\n"), "bare LF"},
    {BYTES(GET "A: b\rHost: c\r\n\r\n"), "control"},
    {BYTES(GET "Host: a\0b\r\n\r\n"), "control"},
    {BYTES("PRI * HTTP/2.0\r\n\r\n"), "HTTP/2"},
    {BYTES("GET / HTTP/2.0\r\n\r\n"), "malformed"},
    {BYTES("GET /\r\n\r\n"), "malformed"},
    {BYTES("GET /a b HTTP/1.1\r\n\r\n"), "malformed"},
    {BYTES("SETUP / RTSP/1.0\r\n\r\n"), "malformed"},
    {BYTES("BREW / HTTP/1.1\r\n\r\n"), "malformed"},
    {BYTES("\x16\3\1"), "malformed"},
    {BYTES("HTTP/1.1 099 Low\r\n\r\n"), "malformed"},
};

TEST_EACH(a_head_that_could_be_read_in_two_ways_is_refused, faults)
{
    FOR_EACH(step, steps, ARRAY_LEN(steps)) {
        AUTO_OUTCOME struct outcome outcome = feed(&row->given, *step);
        ck_assert_int_eq(outcome.result, HEAD_MALFORMED);
        ASSERT_HAS(outcome.fault, row->fault);
    }
}

static const struct {
    size_t size;
    int headers;
    enum head_result result;
} sizes[] = {
    {LARGEST_HEAD, MOST_HEADERS, HEAD_WHOLE},
    {LARGEST_HEAD + 1, 1, HEAD_TOO_LARGE},
    {LARGEST_HEAD, MOST_HEADERS + 1, HEAD_MALFORMED},
};

TEST_EACH(a_head_is_limited_in_bytes_and_in_headers, sizes)
{
    AUTO_TEXT struct text input = {0};
    text_add(&input, GET "A:");
    for (int i = 1; i < row->headers; i++)
        text_add(&input, "\r\nA:");
    text_format(&input, "%0*d\r\n\r\n", (int)(row->size - input.length - 4), 0);
    AUTO_OUTCOME struct outcome whole = feed(&input, SIZE_MAX), cut = feed(&input, 1000);
    ck_assert(whole.result == row->result && cut.result == row->result);
}

TEST(headers_are_found_listed_and_replaced_in_any_case)
{
    AUTO_HEAD struct head head = {0};
    AUTO_TEXT struct text written = {0};
    AUTO_OUTCOME struct outcome outcome =
        feed_head(&(struct text)BYTES(POST "a: x,Close\r\nContent-Length: 42\r\nA: y-z ,\tw\r\n\r\n"), 1, true, &head);

    ck_assert(outcome.result == HEAD_WHOLE && head.has_length && head.length == 42 && !head.chunked);
    ck_assert(headers_count(&head.headers, "A") == 2 && !headers_find(&head.headers, "Content"));
    ck_assert(headers_list(&head.headers, "A", "close") && headers_list(&head.headers, "A", "w"));
    ck_assert(!headers_list(&head.headers, "A", "y") && !headers_list(&head.headers, "A", "42"));
    headers_set(&head.headers, "A", "new");
    headers_write(&head.headers, &written);
    ck_assert_str_eq(written.data, "Content-Length: 42\r\nA: new\r\n\r\n");
}
