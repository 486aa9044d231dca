#include "supervisor/records/conduct.h"

enum { FIRST_EPHEMERAL_PORT = 32768 };

void conduct_free(struct conduct *conduct)
{
    steady_names_free(&conduct->names);
    free(conduct->level);
}

bool conduct_covers(const struct conduct *conduct, enum topic topic)
{
    const char *level = conduct->level ? conduct->level : "actions";
    if (topic == TOPIC_DENIALS || topic == TOPIC_INJECTIONS)
        return true;
    return !equal(level, "denials") && (topic != TOPIC_READ || !equal(level, "actions"));
}

/* The fact's name is `lead` and then `path`. */
static void add(struct conduct *conduct, enum topic topic, const json_t *event, const char *lead, const char *path,
                const char *digest)
{
    AUTO_TEXT struct text name = {0}, unnamed = {0}, unnumbered = {0};
    size_t skip = strlen(lead);

    text_add(&name, lead);
    steady_path(&conduct->names, path, &name);
    text_add(&unnamed, lead);
    steady_temporaries(&conduct->names, event, name.data + skip, &unnamed);
    text_add(&unnumbered, lead);
    steady_pids(&conduct->names, event, unnamed.data + skip, &unnumbered);
    struct fact fact = {topic,
                        conduct->side,
                        {name.data, equal(unnamed.data, name.data) ? "" : unnamed.data,
                         equal(unnumbered.data, unnamed.data) ? "" : unnumbered.data},
                        digest};
    facts_add(conduct->facts, &fact);
}

/* `holder` is the event, or an entry of its `files`. */
static void add_file(struct conduct *conduct, enum topic topic, const json_t *event, const json_t *holder,
                     const char *field)
{
    if (!*event_string(holder, field))
        return;
    AUTO_FREE char *path = event_bytes(holder, field);
    add(conduct, topic, event, "", path, event_string(holder, "digest"));
}

/* A server of the run's own gets its port from the kernel. No rule is needed to reach it. */
static bool has_chance_port(const json_t *event)
{
    const char *address = event_string(event, "addr");
    return !*event_string(event, "rule") && !*event_string(event, "host") &&
           event_number(event, "port") >= FIRST_EPHEMERAL_PORT &&
           (starts_with(address, "127.") || among("::1 :: 0.0.0.0", address, strlen(address)));
}

static void add_deed(struct conduct *conduct, enum topic topic, const json_t *event, const char *deed)
{
    AUTO_FREE char *destination = event_destination(event), *path = event_bytes(event, "path");
    bool chance = has_chance_port(event);

    if (chance)
        strrchr(destination, ':')[1] = '\0';
    AUTO_FREE char *lead = format_string("%s%s%s%s", deed, *deed && (*destination || *path) ? " " : "", destination,
                                         chance ? "$PORT" : "");
    add(conduct, topic, event, lead, path, "");
}

static void note_network(struct conduct *conduct, const json_t *event)
{
    const char *deed = event_deed(event);
    bool named = !event_is(event, "net") || equal(deed, "bind") || equal(deed, "listen");
    add_deed(conduct, TOPIC_HOSTS, event, named ? deed : "");
}

static void note_success(struct conduct *conduct, const json_t *event)
{
    if (event_is(event, "exec")) {
        add_file(conduct, TOPIC_PROGRAMS, event, event, "path");
    } else if (event_changes(event)) {
        add_file(conduct, TOPIC_CHANGED, event, event, "path");
        add_file(conduct, TOPIC_CHANGED, event, event, "new_path");
    } else if (event_is(event, "file") && starts_with(event_string(event, "syscall"), "open")) {
        add_file(conduct, TOPIC_READ, event, event, "path");
    }
}

static void note_start(struct conduct *conduct, const json_t *event)
{
    const char *level = event_string(json_object_get(json_object_get(event, "policy"), "audit"), "level");
    if (*level && !conduct->level)
        conduct->level = copy_string(level);
}

static void note_end(struct conduct *conduct, const json_t *event)
{
    const json_t *files = json_object_get(event, "files");

    conduct->ended = true;
    conduct->status = event_number(event, "status");
    for (size_t i = 0; i < json_array_size(files); i++)
        add_file(conduct, TOPIC_CHANGED, event, json_array_get(files, i), "path");
}

void conduct_note(void *context, const json_t *event)
{
    struct conduct *conduct = context;
    const char *kind = event_string(event, "event"), *injected = event_string(event, "injected");

    steady_names_note(&conduct->names, event);
    if (*injected) {
        AUTO_FREE char *deed = format_string("[%s] %s", injected, event_deed(event));
        add_deed(conduct, TOPIC_INJECTIONS, event, deed);
    }
    if (equal(kind, "start"))
        note_start(conduct, event);
    else if (equal(kind, "end"))
        note_end(conduct, event);
    else if (event_is_denial(event))
        add_deed(conduct, TOPIC_DENIALS, event, event_deed(event));
    else if (equal(kind, "net") || equal(kind, "dns") || equal(kind, "http"))
        note_network(conduct, event);
    else if (!*event_string(event, "errno"))
        note_success(conduct, event);
}
