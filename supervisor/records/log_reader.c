#include "supervisor/records/log_reader.h"

#include <ctype.h>
#include <time.h>

enum { NEWEST_FORMAT = 1 };

int log_open(struct log_reader *log, const char *path, struct error *error)
{
    *log = (struct log_reader){fopen(path, "re"), copy_string(path)};
    return log->file ? 0 : FAIL(error, "%s: %s", path, strerror(errno));
}

void log_close(struct log_reader *log)
{
    if (log->file)
        fclose(log->file);
    json_decref(log->event);
    free(log->path);
    free(log->line);
    *log = (struct log_reader){0};
}

static enum log_step damaged(const struct log_reader *log, const char *why, struct error *error)
{
    error_set(error, "%s:%zu: %s", log->path, log->number, why);
    return LOG_DAMAGED;
}

enum log_step log_next(struct log_reader *log, struct error *error)
{
    json_error_t fault;

    json_decref(log->event);
    log->event = NULL;
    clearerr(log->file);
    ssize_t length = getline(&log->line, &log->room, log->file);
    if (length < 0 && !ferror(log->file))
        return LOG_END;
    if (length > 0 && log->line[length - 1] != '\n') {
        fseeko(log->file, -length, SEEK_CUR);
        error_set(error, "%s:%zu: the last line is cut short", log->path, log->number + 1);
        return LOG_UNFINISHED;
    }
    log->number++;
    if (length < 0)
        return damaged(log, strerror(errno), error);
    log->line[log->length = length - 1] = '\0';
    log->event = json_loadb(log->line, log->length, 0, &fault);
    if (!*event_string(log->event, "event"))
        return damaged(log, log->event ? "this line is not an event" : "this line is not JSON", error);
    if (event_is(log->event, "start") && event_number(log->event, "format") > NEWEST_FORMAT)
        return damaged(log, "this log is in the format of a later release", error);
    return LOG_EVENT;
}

const char *event_string(const json_t *event, const char *field)
{
    const char *value = json_string_value(json_object_get(event, field));
    return value ? value : "";
}

int64_t event_number(const json_t *event, const char *field)
{
    return json_integer_value(json_object_get(event, field));
}

char *event_bytes(const json_t *event, const char *field)
{
    AUTO_FREE char *name = format_string("%s_hex", field);
    const char *hex = event_string(event, name);
    struct text bytes = {0};

    if (!*hex)
        return copy_string(event_string(event, field));
    for (; isxdigit((unsigned char)hex[0]) && isxdigit((unsigned char)hex[1]); hex += 2)
        text_append(&bytes, &(char){strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16)}, 1);
    return text_take(&bytes);
}

/* A log from before the chain has no `change` either. There an open is taken for a change, as at the default level. */
bool event_changes(const json_t *event)
{
    static const char looks[] =
        "stat lstat newfstatat statx statfs access faccessat faccessat2 readlink readlinkat chdir "
        "getcwd getdents getdents64 getxattr lgetxattr listxattr llistxattr inotify_add_watch";
    const char *call = event_string(event, "syscall");

    if (!event_is(event, "file") || json_object_get(event, "chain"))
        return json_is_true(json_object_get(event, "change"));
    return event_is_denial(event) ? equal(event_string(event, "errno"), "EROFS") : !among(looks, call, strlen(call));
}

int64_t event_time(const json_t *event)
{
    struct tm parts = {0};
    const char *rest = strptime(event_string(event, "time"), "%Y-%m-%dT%H:%M:%S.", &parts);
    return rest ? timegm(&parts) * 1000000 + strtol(rest, NULL, 10) % 1000000 : 0;
}
