#include "supervisor/gateway/dial.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "sysemu/base/files.h"

static const struct timeval head_start = {0, 250000}; /* RFC 8305 */

/* An upstream that has vanished is noticed within two minutes. */
enum { KEEPALIVE_IDLE = 60, KEEPALIVE_INTERVAL = 10, KEEPALIVE_COUNT = 6 };

/* As in glibc, the name servers are asked in order, twice over. */
enum { ROUNDS = 2, LARGEST_RESOLV_CONF = 1 << 20 };

static void add_name_server(struct name_servers *servers, struct event_base *base, const char *address)
{
    struct evdns_base *dns = servers->count < MOST_NAME_SERVERS ? evdns_base_new(base, 0) : NULL;
    if (!dns)
        return;
    evdns_base_resolv_conf_parse(dns, DNS_OPTION_SEARCH | DNS_OPTION_MISC | (servers->count ? 0 : DNS_OPTION_HOSTSFILE),
                                 "/etc/resolv.conf");
    evdns_base_set_option(dns, "randomize-case", "0"); /* some resolvers do not echo it */
    evdns_base_set_option(dns, "max-inflight", "1024");
    evdns_base_set_option(dns, "attempts", "1");
    /* libevent probes a silent server with a name that no rule lists. An hour is the longest that it will wait. */
    evdns_base_set_option(dns, "initial-probe-timeout", "3600");
    if (evdns_base_nameserver_ip_add(dns, address) == 0)
        servers->items[servers->count++] = dns;
    else
        evdns_base_free(dns, 0);
}

bool name_servers_load(struct name_servers *servers, struct event_base *base)
{
    AUTO_TEXT struct text file = {0};
    char *rest = NULL, address[64];

    text_add(&file, "\n");
    read_file(AT_FDCWD, "/etc/resolv.conf", LARGEST_RESOLV_CONF, &file);
    for (char *line = strtok_r(file.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (sscanf(line, "nameserver %63s", address) == 1)
            add_name_server(servers, base, address);
    if (!servers->count)
        add_name_server(servers, base, "127.0.0.1");
    return servers->count > 0;
}

static void ask(struct search *search);

static const struct evutil_addrinfo *next_of(const struct evutil_addrinfo *entry, int family)
{
    while (entry && entry->ai_family != family)
        entry = entry->ai_next;
    return entry;
}

static void on_answer(int result, struct evutil_addrinfo *list, void *self)
{
    struct search *search = self;
    struct addresses *found = &search->found;
    const struct evutil_addrinfo *next[] = {next_of(list, AF_INET), next_of(list, AF_INET6)};

    for (int turn = 0; (next[0] || next[1]) && found->count < MOST_ADDRESSES; turn ^= 1) {
        const struct evutil_addrinfo *entry = next[turn];
        struct sockname name = {0};
        if (!entry)
            continue;
        memcpy(&name.storage, entry->ai_addr, name.length = entry->ai_addrlen);
        if (endpoint_from_name(&found->items[found->count], &name, entry->ai_family, SOCK_STREAM) == 0)
            found->items[found->count++].port = search->name.port;
        next[turn] = next_of(entry->ai_next, entry->ai_family);
    }
    if (list)
        evutil_freeaddrinfo(list);
    bool absent = result == EVUTIL_EAI_NONAME || result == EVUTIL_EAI_NODATA;
    if (result && !absent && search->wake && search->asked < ROUNDS * search->servers->count) {
        ask(search);
        return;
    }
    search->done = true;
    search->failure = absent ? "the name has no address" : "the name cannot be looked up";
    if (search->wake)
        event_active(search->wake, 0, 0);
    else
        free(search);
}

static void ask(struct search *search)
{
    struct evutil_addrinfo hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM, .ai_protocol = IPPROTO_TCP};
    struct evdns_base *dns = search->servers->items[search->asked++ % search->servers->count];
    evdns_getaddrinfo(dns, search->name.host, NULL, &hints, on_answer, search);
}

struct search *search_start(const struct name_servers *servers, const struct authority *name, struct event *wake)
{
    struct search *search = allocate(sizeof *search);

    *search = (struct search){wake, servers, *name};
    ask(search);
    return search;
}

void search_drop(struct search *search)
{
    if (search && !search->done)
        search->wake = NULL;
    else
        free(search);
}

static void end_attempt(struct event **attempt)
{
    if (!*attempt)
        return;
    int fd = event_get_fd(*attempt);
    event_free(*attempt);
    *attempt = NULL;
    close(fd);
}

static void conclude(struct dial *dial)
{
    FOR_EACH(attempt, dial->attempts, MOST_ADDRESSES)
        end_attempt(attempt);
    event_del(dial->pace);
    dial->done = true;
    event_active(dial->wake, 0, 0);
}

static void note_failure(struct dial *dial, size_t index, int error)
{
    /* That this host has no route for one family says less than what the other's address answered. */
    bool unroutable = error == ENETUNREACH || error == EADDRNOTAVAIL || error == EAFNOSUPPORT;
    if (!dial->failed++ || !unroutable) {
        dial->fd = unroutable ? -ENETUNREACH : -error;
        dial->reached = dial->addresses.items[index];
    }
    if (dial->failed == dial->addresses.count)
        conclude(dial);
    else
        event_active(dial->pace, 0, 0);
}

static void on_attempt(evutil_socket_t fd, short what, void *self)
{
    (void)what;
    struct dial *dial = self;
    size_t index = 0;
    int error = 0;

    while (!dial->attempts[index] || event_get_fd(dial->attempts[index]) != fd)
        index++;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (error) {
        end_attempt(&dial->attempts[index]);
        note_failure(dial, index, error);
        return;
    }
    event_free(dial->attempts[index]);
    dial->attempts[index] = NULL;
    dial->fd = fd;
    dial->reached = dial->addresses.items[index];
    setsockopt(fd, SOL_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_IDLE}, sizeof(int));
    setsockopt(fd, SOL_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_INTERVAL}, sizeof(int));
    setsockopt(fd, SOL_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_COUNT}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    conclude(dial);
}

static void try_next(evutil_socket_t unused, short what, void *self)
{
    (void)unused, (void)what;
    struct dial *dial = self;
    if (dial->started == dial->addresses.count)
        return;

    size_t index = dial->started++;
    const struct endpoint *address = &dial->addresses.items[index];
    struct sockname name = sockname_of(address, address->family);
    AUTO_CLOSE int fd = socket(address->family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (connect(fd, &name.any, name.length) < 0 && errno != EINPROGRESS)) {
        note_failure(dial, index, errno);
        return;
    }
    dial->attempts[index] = event_new(event_get_base(dial->wake), take_fd(&fd), EV_WRITE, on_attempt, dial);
    event_add(dial->attempts[index], NULL);
    event_add(dial->pace, &head_start);
}

void dial_start(struct dial *dial, const struct addresses *addresses, struct event *wake)
{
    *dial = (struct dial){wake, evtimer_new(event_get_base(wake), try_next, dial), *addresses, .fd = -1};
    try_next(-1, 0, dial);
}

void dial_free(struct dial *dial)
{
    if (!dial->pace)
        return;
    FOR_EACH(attempt, dial->attempts, MOST_ADDRESSES)
        end_attempt(attempt);
    event_free(dial->pace);
    close_fd(&dial->fd);
}
