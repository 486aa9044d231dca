#include "supervisor/gateway/exchange.h"

#include "supervisor/gateway/body.h"
#include "supervisor/gateway/reveal.h"
#include "supervisor/gateway/tunnel.h"
#include "supervisor/gateway/websocket.h"

enum { SWITCHING = 101, NO_CONTENT = 204, NOT_MODIFIED = 304 };
enum { BAD_REQUEST = 400, FORBIDDEN = 403, TOO_LARGE = 431, BAD_GATEWAY = 502 };

struct exchange {
    struct head_reader reader;
    struct request request;
    size_t settled; /* how many of the vault's secrets are fit for it. Renewing one must not outdate those before. */
    bool unlogged;  /* the request has gone upstream */
    int status;     /* 0 until the final response's head */
    struct body upload, download;
    bool chunks;          /* the download goes to the guest in chunks */
    struct frames frames; /* its mask serves the response too */
};

static bool await_request(struct connection *connection);

static void log_request(const struct connection *connection, struct traffic traffic)
{
    const struct exchange *exchange = connection->state;
    const struct request *request = &exchange->request;
    struct decimal status = decimal(exchange->status), sent = decimal(exchange->upload.count),
                   received = decimal(exchange->download.count);
    AUTO_FREE char *path = format_string("%.*s", LONGEST_LOGGED, request->path ? request->path : "");
    AUTO_FREE char *host = authority_describe(&connection->to);
    AUTO_FREE char *subject = format_string("%s%s", host, *path == '/' ? path : "");

    traffic.fields[TRAFFIC_EVENT] = "http";
    traffic.fields[TRAFFIC_METHOD] = request->head.method;
    traffic.fields[TRAFFIC_PATH] = path;
    traffic.fields[TRAFFIC_STATUS] = exchange->status ? status.string : NULL;
    traffic.fields[TRAFFIC_SECRETS] = request->secrets.data;
    traffic.fields[TRAFFIC_SENT] = sent.string;
    traffic.fields[TRAFFIC_RECEIVED] = received.string;
    traffic.fields[TRAFFIC_DEED] = request->head.method ? request->head.method : "a request to";
    traffic.fields[TRAFFIC_SUBJECT] = subject;
    traffic.fields[TRAFFIC_VERDICT] = traffic.fields[TRAFFIC_RULE] ? "deny" : "allow";
    if (!traffic.fields[TRAFFIC_RULE])
        traffic.fields[TRAFFIC_RULE] = request->origin;
    connection_log(connection, traffic);
}

static void clear(struct connection *connection)
{
    struct exchange *exchange = connection->state;
    bool whole = exchange->status == SWITCHING || (exchange->status && exchange->download.done);

    if (exchange->unlogged)
        log_request(connection, (struct traffic){{[TRAFFIC_ERROR] = whole ? NULL : "the response was cut short"}});
    request_free(&exchange->request);
    body_free(&exchange->upload);
    body_free(&exchange->download);
    text_free(&exchange->frames.mask.held);
    *exchange = (struct exchange){0};
}

static bool serve_next(struct connection *connection)
{
    clear(connection);
    connection_await(connection, NULL, 0);
    connection->stage = await_request;
    return true;
}

static const char *reason_for(int status)
{
    return status == BAD_REQUEST ? "Bad Request"
           : status == FORBIDDEN ? "Forbidden"
           : status == TOO_LARGE ? "Request Header Fields Too Large"
                                 : "Bad Gateway";
}

/* Answers in the host's stead, if no answer has begun. Only a plain denial by a rule leaves the connection open. */
static bool refuse(struct connection *connection, int status, const char *rule, const char *flag, const char *value)
{
    struct exchange *exchange = connection->state;
    const struct head *head = &exchange->request.head;
    bool answers = !exchange->status, stays = value && !head->chunked && !head->length && head->minor;
    AUTO_FREE char *body = format_string("picket: %s\n", rule);

    exchange->status = answers ? status : exchange->status;
    exchange->unlogged = false;
    log_request(connection, (struct traffic){{[TRAFFIC_RULE] = rule, [TRAFFIC_FLAG] = flag, [TRAFFIC_VALUE] = value}});
    if (!answers)
        return connection_close(connection, true);
    evbuffer_add_printf(connection->guest.out,
                        "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n%s\r\n%s", status,
                        reason_for(status), strlen(body), stays ? "" : "Connection: close\r\n",
                        head->method && equal(head->method, "HEAD") ? "" : body);
    if (stays && !headers_list(&head->headers, "Connection", "close"))
        return serve_next(connection);
    side_shut(&connection->upstream, true);
    return connection_finish(connection);
}

static bool is_masked(const struct exchange *exchange)
{
    return exchange->frames.mask.sets[0];
}

static void mask_headers(struct mask *mask, struct headers *headers)
{
    FOR_EACH(header, headers->items, headers->count) {
        if (header_is(header, "Content-Length") || header_is(header, "Transfer-Encoding"))
            continue;
        mask_apply(mask, &header->name, true);
        mask_apply(mask, &header->value, true);
    }
}

/* Returns whether anything moved, or -1 if the body is malformed. `mask` may be NULL. */
static int pass_body(struct body *body, struct side *from, struct side *to, struct mask *mask, bool chunks)
{
    AUTO_TEXT struct text content = {0};

    if (!mask && !chunks && body->framing != FRAMED_IN_CHUNKS) {
        size_t passed = side_pass(from, to, body->left);
        body_skip(body, passed);
        body->done |= body->framing == FRAMED_BY_CLOSE && side_is_spent(from) && !from->error;
        return passed || body->done;
    }
    bool busy = side_fill(from, 1) || side_unread(from);
    if (!body_take(body, from->in, &content))
        return -1;
    body->done |= body->framing == FRAMED_BY_CLOSE && side_is_spent(from) && !from->error;
    if (mask)
        mask_apply(mask, &content, body->done);
    if (chunks)
        body_write_chunk(to->out, &content);
    else
        evbuffer_add(to->out, text_string(&content), content.length);
    if (mask && body->done)
        mask_headers(mask, &body->trailers);
    if (chunks && body->done)
        body_write_end(to->out, &body->trailers);
    return busy || body->done;
}

static bool carry_frames(struct connection *connection)
{
    struct exchange *exchange = connection->state;
    struct side *guest = &connection->guest, *upstream = &connection->upstream;

    bool busy = !side_unsent(guest) && side_fill(upstream, LARGEST_FRAGMENT);
    if (!frames_pass(&exchange->frames, upstream->in, guest->out))
        return connection_refuse(connection, "a malformed WebSocket frame", NULL, NULL);
    if (upstream->ended) /* part of a frame cannot be masked */
        evbuffer_drain(upstream->in, SIZE_MAX);
    busy |= tunnel_carry_end(connection, upstream, guest);
    return (connection->stage && tunnel_carry(connection, guest, upstream)) || busy;
}

static bool switch_protocols(struct connection *connection)
{
    struct exchange *exchange = connection->state;

    exchange->status = SWITCHING;
    exchange->unlogged = false;
    log_request(connection, (struct traffic){0});
    connection->stage = carry_frames;
    return is_masked(exchange) || tunnel_begin(connection);
}

static void frame_response(struct connection *connection, struct head *head)
{
    struct exchange *exchange = connection->state;
    struct request *request = &exchange->request;
    bool empty = equal(request->head.method, "HEAD") || head->status == NO_CONTENT || head->status == NOT_MODIFIED;
    enum framing framing = empty || head->has_length ? FRAMED_BY_LENGTH
                           : head->chunked           ? FRAMED_IN_CHUNKS
                                                     : FRAMED_BY_CLOSE;

    exchange->status = head->status;
    body_init(&exchange->download, framing, empty ? 0 : head->length);
    bool resizes = is_masked(exchange) && connection->gateway->vault.resizes;
    FOR_EACH(echo, request->echoes.items, request->echoes.count)
        resizes |= echo->from.length != echo->to.length;
    if (framing == FRAMED_IN_CHUNKS || (resizes && !empty && head->length)) {
        exchange->chunks = request->head.minor;
        headers_remove(&head->headers, "Content-Length");
        headers_remove(&head->headers, "Transfer-Encoding");
        request->is_last |=
            !exchange->chunks || (!head->minor && !headers_list(&head->headers, "Connection", "keep-alive"));
        head->minor |= exchange->chunks;
    }
    if (exchange->chunks)
        headers_set(&head->headers, "Transfer-Encoding", "chunked");
    /* If the answer comes first, the guest and the host may not agree on whether the rest of the body follows. */
    request->is_last |= framing == FRAMED_BY_CLOSE || !exchange->upload.done;
    if (request->is_last)
        headers_set(&head->headers, "Connection", "close");
}

static bool take_response_head(struct connection *connection)
{
    struct exchange *exchange = connection->state;
    struct side *upstream = &connection->upstream;
    AUTO_HEAD struct head head = {0};

    bool busy = side_fill(upstream, LARGEST_HEAD);
    enum head_result result = head_take(&exchange->reader, upstream->in, false, &head);
    bool begun = result == HEAD_PARTIAL && side_unread(upstream);
    connection_await(connection, begun ? "the host stalled within a response's head" : NULL, UPSTREAM_PATIENCE);
    if (result == HEAD_PARTIAL && upstream->ended && upstream->error)
        return connection_close(connection, true);
    if (result == HEAD_PARTIAL)
        return upstream->ended ? connection_finish(connection) : busy;
    bool unasked = head.status == SWITCHING &&
                   !(exchange->request.websocket && headers_list(&head.headers, "Upgrade", "websocket"));
    if (result != HEAD_WHOLE || unasked) {
        AUTO_FREE char *rule =
            format_string("the host sent %s", unasked ? "an upgrade unasked" : exchange->reader.fault);
        return refuse(connection, BAD_GATEWAY, rule, NULL, NULL);
    }
    if (is_masked(exchange)) {
        mask_apply(&exchange->frames.mask, &head.target, true);
        mask_headers(&exchange->frames.mask, &head.headers);
    }
    if (head.status >= 200)
        frame_response(connection, &head);
    head_write(&head, connection->guest.out);
    return head.status != SWITCHING || switch_protocols(connection);
}

static bool pass_response(struct connection *connection)
{
    struct exchange *exchange = connection->state;
    struct side *guest = &connection->guest, *upstream = &connection->upstream;
    struct body *body = &exchange->download;

    if (exchange->status && body->done)
        return exchange->request.is_last ? connection_finish(connection) : serve_next(connection);
    if (side_unsent(guest))
        return false;
    if (!exchange->status)
        return take_response_head(connection);
    int moved = pass_body(body, upstream, guest, is_masked(exchange) ? &exchange->frames.mask : NULL, exchange->chunks);
    if (moved < 0)
        return refuse(connection, BAD_GATEWAY, "the host sent a malformed chunk", NULL, NULL);
    if (moved || !side_is_spent(upstream))
        return moved;
    return upstream->error ? connection_close(connection, true) : connection_finish(connection);
}

static int pass_upload(struct connection *connection)
{
    struct exchange *exchange = connection->state;
    struct body *body = &exchange->upload;
    return pass_body(body, &connection->guest, &connection->upstream, NULL, body->framing == FRAMED_IN_CHUNKS);
}

static bool refuse_upload(struct connection *connection)
{
    return refuse(connection, BAD_REQUEST, "ambiguous framing: a malformed chunk or trailer", NULL, NULL);
}

static bool carry_exchange(struct connection *connection)
{
    const struct exchange *exchange = connection->state;
    struct side *guest = &connection->guest, *upstream = &connection->upstream;

    /* After the body, the guest is read only to see it hang up. */
    int moved = exchange->upload.done                     ? side_fill(guest, 1)
                : side_unsent(upstream) || upstream->shut ? 0
                                                          : pass_upload(connection);
    if (moved < 0)
        return refuse_upload(connection);
    if (guest->error)
        return connection_close(connection, true);
    moved |= side_pass_end(guest, upstream);
    return pass_response(connection) || moved;
}

static bool forward(struct connection *connection)
{
    struct exchange *exchange = connection->state;
    const struct head *head = &exchange->request.head;

    if (connection->permission.has_secret)
        exchange->frames.mask = (struct mask){{&connection->gateway->vault.masks, &exchange->request.echoes}};
    head_write(head, connection->upstream.out);
    body_init(&exchange->upload, head->chunked ? FRAMED_IN_CHUNKS : FRAMED_BY_LENGTH, head->length);
    exchange->unlogged = true;
    connection->stage = carry_exchange;
    /* If a fault is already here, not even the head goes. */
    return exchange->upload.done || pass_upload(connection) >= 0 || refuse_upload(connection);
}

static bool await_secrets(struct connection *connection)
{
    struct exchange *exchange = connection->state;
    struct request *request = &exchange->request;
    struct gateway *gateway = connection->gateway;
    struct vault *vault = &gateway->vault;
    bool safe = connection->upstream.tls || connection->on_loopback;

    for (; exchange->settled < vault->count; exchange->settled++) {
        struct secret *secret = &vault->secrets[exchange->settled];
        if (!request_wants(request, secret, &gateway->rules, &connection->to))
            continue;
        if (safe && !vault_is_settled(vault, secret))
            return connection->gateway->stopping && connection_close(connection, false);
        AUTO_FREE char *rule = !safe ? format_string("%s is not sent over plain HTTP; its stand-in was", secret->name)
                               : secret->failure
                                   ? format_string("%s was not renewed: %s", secret->name, secret->failure)
                                   : NULL;
        if (rule && safe)
            return refuse(connection, BAD_GATEWAY, rule, NULL, NULL);
        if (rule)
            log_request(connection, (struct traffic){{[TRAFFIC_RULE] = rule}});
    }
    FOR_EACH(secret, vault->secrets, safe ? vault->count : 0)
        if (request_wants(request, secret, &gateway->rules, &connection->to))
            request_reveal(request, secret);
    return forward(connection);
}

static bool judge(struct connection *connection)
{
    struct request *request = &((struct exchange *)connection->state)->request;
    __attribute__((cleanup(refusal_free))) struct refusal refusal =
        request_judge(request, &connection->gateway->rules, &connection->to);

    if (refusal.status)
        return refuse(connection, refusal.status, refusal.rule.data, refusal.remedy ? "--http" : NULL, refusal.remedy);
    if (connection->distrust)
        return refuse(connection, BAD_GATEWAY, connection->distrust,
                      SSL_get_verify_result(connection->upstream.tls) != X509_V_OK ? "--upstream-ca" : NULL, NULL);
    connection->stage = await_secrets;
    return true;
}

static bool await_request(struct connection *connection)
{
    struct exchange *exchange = connection->state;
    struct side *guest = &connection->guest, *upstream = &connection->upstream;

    if (side_unsent(guest)) /* a guest that reads no answers gets no more of them */
        return false;
    bool busy = side_fill(guest, LARGEST_HEAD);
    enum head_result result = head_take(&exchange->reader, guest->in, true, &exchange->request.head);
    connection_await(connection,
                     result == HEAD_PARTIAL && side_unread(guest) ? "the client stalled within a request's head" : NULL,
                     GUEST_PATIENCE);
    if (result == HEAD_WHOLE)
        return judge(connection);
    if (result != HEAD_PARTIAL)
        return refuse(connection, result == HEAD_TOO_LARGE ? TOO_LARGE : BAD_REQUEST, exchange->reader.fault, NULL,
                      NULL);
    if (guest->ended)
        return side_unread(guest) ? refuse(connection, BAD_REQUEST, "the request ended within its head", NULL, NULL)
                                  : connection_finish(connection);
    if (connection->distrust || side_unread(guest))
        return busy;
    /* The guest must see an idle connection close, or it would send its next request there. */
    busy |= side_fill(upstream, LARGEST_HEAD);
    return upstream->ended ? connection_finish(connection) : busy;
}

bool exchange_begin(struct connection *connection)
{
    return connection_enter(connection, await_request, sizeof(struct exchange), clear);
}
