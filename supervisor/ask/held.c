#include "supervisor/ask/held.h"

#include <stdio.h>

#include "supervisor/ask/desk.h"
#include "sysemu/base/path.h"
#include "sysemu/net/wire.h"

void held_free(struct held_list *list)
{
    FOR_EACH(held, list->items, list->count) {
        char *strings[] = {held->run, held->desk, held->workspace, held->deed, held->subject, held->exe};
        FOR_EACH(string, strings, ARRAY_LEN(strings))
            free(*string);
    }
    free(list->items);
}

static DIR *open_desks(const struct user *user)
{
    AUTO_FREE char *path = path_from(user->state, DESKS_FOLDER);
    return open_listing(AT_FDCWD, path);
}

static void add_run(struct held_list *list, int fd, const char *desk, const char *wanted)
{
    AUTO_FREE struct packet *packet = allocate(sizeof *packet);
    AUTO_FREE char *run = copy_bytes(desk, strcspn(desk, "@"));
    const char **fields = packet->fields;

    if (wire_send(fd, WIRE_LIST("list"), NULL, 0) < 0 || wire_receive(fd, packet, 0) < 0 ||
        (wanted && !equal(wanted, run) && !equal(wanted, fields[1])))
        return;
    AUTO_FREE char *workspace = copy_string(fields[2]);
    list->runs++;
    while (wire_receive(fd, packet, 0) == 0 && equal(fields[0], "held")) {
        struct held *held = APPEND(list->items, list->count);
        *held = (struct held){"",
                              copy_string(run),
                              copy_string(desk),
                              copy_string(workspace),
                              copy_string(fields[2]),
                              copy_string(fields[3]),
                              copy_string(fields[5]),
                              packet_number(packet, 4),
                              packet_number(packet, 6) / 1000};
        snprintf(held->id, sizeof held->id, "%08x", (uint32_t)packet_number(packet, 1));
    }
}

struct held_list held_find(const struct user *user, const char *run)
{
    struct held_list list = {0};
    AUTO_DIR DIR *desks = open_desks(user);

    for (struct dirent *entry; desks && (entry = readdir(desks));) {
        AUTO_CLOSE int fd = desk_call(dirfd(desks), entry->d_name);
        if (fd >= 0)
            add_run(&list, fd, entry->d_name, run);
    }
    return list;
}

static int tell(const struct user *user, const struct held *held, const char *kind, const char *answer,
                const char *scope)
{
    AUTO_DIR DIR *desks = open_desks(user);
    AUTO_CLOSE int fd = desks ? desk_call(dirfd(desks), held->desk) : -1;
    struct decimal id = decimal(strtoll(held->id, NULL, 16));
    return fd < 0 || wire_send(fd, WIRE_LIST(kind, id.string, answer, scope), NULL, 0) < 0 ? -1 : take_fd(&fd);
}

int held_take_up(const struct user *user, const struct held *held)
{
    return tell(user, held, "show", NULL, NULL);
}

bool held_answer(const struct user *user, const struct held *held, bool yes, bool always)
{
    AUTO_FREE struct packet *packet = allocate(sizeof *packet);
    AUTO_CLOSE int fd = tell(user, held, "answer", yes ? "yes" : "no", always ? "always" : "once");
    return fd >= 0 && wire_receive(fd, packet, 0) == 0 && equal(packet->fields[0], "done");
}
