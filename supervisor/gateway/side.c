#include "supervisor/gateway/side.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <sys/socket.h>

enum { BUDGET = 8 << 20, SMALLEST_READ = 2048, LARGEST_READ = 64 << 10, PIPE_SIZE = 256 << 10 };

int pool_init(struct pool *pool)
{
    if (pipe2(pool->pipe, O_NONBLOCK | O_CLOEXEC) < 0)
        return or_errno(-1);
    fcntl(pool->pipe[0], F_SETPIPE_SZ, PIPE_SIZE);
    return 0;
}

static size_t allowance(const struct pool *pool)
{
    return SMALLEST_READ + (BUDGET - smaller(pool->buffered, BUDGET)) / (BUDGET / PIPE_SIZE);
}

static void count_bytes(struct evbuffer *buffer, const struct evbuffer_cb_info *change, void *pool)
{
    (void)buffer;
    ((struct pool *)pool)->buffered += change->n_added - change->n_deleted;
}

void side_init(struct side *side, struct pool *pool, struct event *wake)
{
    *side = (struct side){.fd = -1, .in = evbuffer_new(), .out = evbuffer_new(), .pool = pool, .wake = wake};
    evbuffer_add_cb(side->in, count_bytes, pool);
    evbuffer_add_cb(side->out, count_bytes, pool);
}

static void on_ready(evutil_socket_t fd, short what, void *argument)
{
    (void)fd;
    struct side *side = argument;
    side->readable |= (what & EV_READ) != 0;
    side->writable |= (what & EV_WRITE) != 0;
    event_active(side->wake, 0, 0);
}

static void reset_on_close(int fd, bool reset)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){reset, 0}, sizeof(struct linger));
}

void side_attach(struct side *side, int fd)
{
    side->fd = fd;
    /* If the gateway dies, no peer may take what it has so far for the whole. */
    reset_on_close(fd, true);
    /* The sender has already chosen when to send. */
    setsockopt(fd, SOL_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    side->watch = event_new(event_get_base(side->wake), fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, on_ready, side);
    if (event_add(side->watch, NULL) < 0)
        die("cannot watch a socket");
}

void side_free(struct side *side, bool reset)
{
    struct evbuffer *buffers[] = {side->in, side->out};
    FOR_EACH(buffer, buffers, ARRAY_LEN(buffers)) {
        evbuffer_drain(*buffer, SIZE_MAX);
        evbuffer_free(*buffer);
    }
    if (side->watch)
        event_free(side->watch);
    SSL_free(side->tls);
    if (!reset && side->fd >= 0)
        reset_on_close(side->fd, false);
    close_fd(&side->fd);
}

/* Gives the outcome of SSL_read or SSL_write as a system call's. -EINTR means that it waits on the other direction. */
static long tls_result(struct side *side, int result, int waiting)
{
    int error = errno, cause = SSL_get_error(side->tls, result);
    bool cut = cause == SSL_ERROR_SSL && ERR_GET_REASON(ERR_peek_error()) == SSL_R_UNEXPECTED_EOF_WHILE_READING;

    ERR_clear_error();
    side->abrupt |= cut;
    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE)
        return cause == waiting ? -EAGAIN : -EINTR;
    if (result > 0 || cut || cause == SSL_ERROR_ZERO_RETURN)
        return result > 0 ? result : waiting == SSL_ERROR_WANT_READ ? 0 : -EPIPE;
    return cause == SSL_ERROR_SYSCALL && error ? -error : -EPROTO;
}

static bool note_read(struct side *side, long result)
{
    if (result == -EAGAIN || result == -EINTR) {
        side->readable = result != -EAGAIN;
        return false;
    }
    side->received += result > 0 ? result : 0;
    side->ended = result <= 0;
    if (result < 0 && !side->error)
        side->error = -result;
    return true;
}

static bool note_write(struct side *side, long result)
{
    if (result == -EAGAIN || result == -EINTR) {
        side->writable = result != -EAGAIN;
        return false;
    }
    side->sent += result > 0 ? result : 0;
    side->pool->sendable -= side->outward && result > 0 ? smaller(result, side->pool->sendable) : 0;
    if (result < 0) { /* what the peer said before it went may still be there to read */
        side->error = side->error ? side->error : -result;
        side->shut = side->readable = true;
    }
    return true;
}

bool side_fill(struct side *side, size_t enough)
{
    char bytes[LARGEST_READ];

    if (side->ended || !side->readable || side_unread(side) >= enough)
        return false;
    size_t room = smaller(sizeof bytes, allowance(side->pool));
    long got = side->tls ? tls_result(side, SSL_read(side->tls, bytes, room), SSL_ERROR_WANT_READ)
                         : or_errno(read(side->fd, bytes, room));
    if (got > 0)
        evbuffer_add(side->in, bytes, got);
    return note_read(side, got);
}

static uint64_t sendable(const struct side *side)
{
    return side->outward ? side->pool->sendable : UINT64_MAX;
}

bool side_flush(struct side *side)
{
    size_t length = side_unsent(side), most = smaller(length, sendable(side));
    size_t record = smaller(most, SSL3_RT_MAX_PLAIN_LENGTH);

    if (length && side->shut)
        return evbuffer_drain(side->out, length) == 0;
    side->pool->overdrawn |= length && !most;
    if (!most || !side->writable)
        return false;
    if (!side->tls)
        return note_write(side, or_errno(evbuffer_write_atmost(side->out, side->fd, most)));
    int wrote = SSL_write(side->tls, evbuffer_pullup(side->out, record), record);
    long result = tls_result(side, wrote, SSL_ERROR_WANT_WRITE);
    evbuffer_drain(side->out, wrote > 0 ? wrote : 0);
    return note_write(side, result);
}

static size_t splice_across(struct side *from, struct side *to, size_t most)
{
    const int *pipe = from->pool->pipe;
    char bytes[LARGEST_READ];

    long got = or_errno(splice(from->fd, NULL, pipe[1], NULL, most, SPLICE_F_NONBLOCK));
    note_read(from, got);
    if (got <= 0)
        return 0;
    long put = or_errno(splice(pipe[0], NULL, to->fd, NULL, got, SPLICE_F_NONBLOCK));
    note_write(to, put);
    for (long left = got - (put > 0 ? put : 0), taken; left > 0; left -= taken) {
        taken = read(pipe[0], bytes, sizeof bytes);
        if (taken <= 0) /* the next connection would get these bytes */
            die("cannot empty the pipe: %s", strerror(errno));
        evbuffer_add(to->out, bytes, taken);
    }
    return got;
}

size_t side_pass(struct side *from, struct side *to, uint64_t most)
{
    if (side_unsent(to))
        return 0;
    if (from->tls || to->tls || !sendable(to))
        side_fill(from, 1);
    else if (!side_unread(from) && from->readable && !from->ended && to->writable && !to->shut)
        return splice_across(from, to, smaller(smaller(most, sendable(to)), allowance(from->pool)));
    return evbuffer_remove_buffer(from->in, to->out, smaller(most, side_unread(from)));
}

void side_shut(struct side *side, bool abrupt)
{
    if (side->tls && !abrupt && !side->error && !side->abrupt && SSL_is_init_finished(side->tls))
        SSL_shutdown(side->tls);
    ERR_clear_error();
    shutdown(side->fd, SHUT_WR);
    side->shut = true;
}

bool side_pass_end(const struct side *from, struct side *to)
{
    if (!side_is_spent(from) || from->error || side_unsent(to) || to->shut)
        return false;
    side_shut(to, from->abrupt);
    return true;
}
