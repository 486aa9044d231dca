#include "supervisor/audit/summary.h"

#include <sys/stat.h>

#include "sysemu/base/escape.h"
#include "sysemu/base/path.h"
#include "sysemu/table.h"

enum {
    MAX_TOUCHED = 20000,
    MAX_NOTABLE = 1000,
    MAX_DENIED = 2000,
    MAX_KEPT_PATH = 512,
    NAMES_SHOWN = 5,
    DENIALS_SHOWN = 15
};

struct touched {
    bool existed;
    const char *note; /* why it is notable, or NULL */
};

struct denied {
    size_t order, count;
    int urgency;
    struct denial why;
    const char *call;
    char subject[];
};

/* Allowed to change, but something on the host may act on them later. A path matches if it has the part in it. */
static const struct {
    const char *part, *note;
} notable_parts[] = {
    {"/.vscode/", "editor settings or tasks"},
    {"/.idea/", "editor settings or tasks"},
    {"/.zed/", "editor settings or tasks"},
    {"/.devcontainer/", "editor settings or tasks"},
    {"/.github/workflows/", "a CI workflow"},
    {"/.github/actions/", "a CI workflow"},
    {"/.gitlab-ci.yml/", "a CI workflow"},
    {"/.circleci/", "a CI workflow"},
    {"/.buildkite/", "a CI workflow"},
    {"/.travis.yml/", "a CI workflow"},
    {"/Jenkinsfile/", "a CI workflow"},
    {"/azure-pipelines.yml/", "a CI workflow"},
    {"/.pre-commit-config.yaml/", "commit hooks"},
};

static const char *note_for(const char *workspace, const struct touch *touch)
{
    const char *inside = path_below(workspace, touch->host), *name = path_name(touch->host);
    AUTO_FREE char *path = format_string("/%s/", inside ? inside : touch->host);

    if (equal(name, ".git") && !touch->existed)
        return "a new git repository";
    if (equal(name, "HEAD") && !touch->existed && !strstr(path, "/refs/") && !strstr(path, "/logs/") &&
        !ends_with(path, "/.git/HEAD/"))
        return "a new git repository";
    if (equal(name, "git-rebase-todo"))
        return "an unfinished rebase, which can run commands";
    if (strstr(path, "/node_modules/"))
        return NULL;
    if (equal(name, ".github") && !touch->existed)
        return "a CI workflow";
    FOR_EACH(notable, notable_parts, ARRAY_LEN(notable_parts))
        if (strstr(path, notable->part))
            return notable->note;
    return NULL;
}

static void note_touch(struct summary *summary, const char *workspace, const struct touch *touch)
{
    const char *note = note_for(workspace, touch), *git = strstr(touch->host, "/.git/");
    struct map *map = note ? &summary->notable : &summary->touched;
    size_t length = git && !note ? (size_t)(git - touch->host) + strlen("/.git") : strlen(touch->host);

    if (map_get(map, touch->host, length))
        return;
    if (map->count >= (note ? MAX_NOTABLE : MAX_TOUCHED) || length > MAX_KEPT_PATH) {
        ++*(note ? &summary->notable_dropped : &summary->touches_dropped);
        return;
    }
    struct touched touched = {touch->existed || (git && !note), note};
    map_put(map, touch->host, length, copy_bytes(&touched, sizeof touched));
}

/* Programs probe for many files that they do not need, so failed reads come last. */
static int urgency_of(const struct call *call, long result)
{
    if (call->event.kind == EVENT_NET)
        return 0;
    return result != -ENOENT || call->event.denial.flag == NULL || !equal(call->event.denial.flag, "--read") ? 1 : 2;
}

static void note_denial(struct summary *summary, const struct call *call, long result)
{
    const struct event *event = &call->event;
    const char *name = call->row ? call->row->name : "a system call";
    const char *subject = event->subject ? event->subject : "";
    AUTO_FREE char *key = format_string("%s\n%s", event->denial.flag ? event->denial.flag : event->denial.rule,
                                        *subject ? subject : name);

    struct denied *denied = map_get(&summary->denied, key, strlen(key));
    if (!denied && summary->denied.count >= MAX_DENIED) {
        summary->denials_dropped++;
        return;
    }
    if (!denied) {
        denied = allocate(sizeof *denied + strlen(subject) + 1);
        *denied = (struct denied){summary->denied.count, 0, urgency_of(call, result), event->denial, name};
        memcpy(denied->subject, subject, strlen(subject) + 1);
        map_put(&summary->denied, key, strlen(key), denied);
    }
    denied->count++;
}

void summary_note(struct summary *summary, const struct call *call, long result)
{
    if (call->event.denial.rule)
        note_denial(summary, call, result);
    FOR_EACH(touch, call->event.touches, result >= 0 ? ARRAY_LEN(call->event.touches) : 0)
        if (touch->host)
            note_touch(summary, call->sandbox->shield.workspace, touch);
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(struct map_entry *const *)a)->key, (*(struct map_entry *const *)b)->key);
}

static int by_urgency(const void *left, const void *right)
{
    const struct denied *a = (*(struct map_entry *const *)left)->value, *b = (*(struct map_entry *const *)right)->value;
    return a->urgency != b->urgency ? a->urgency - b->urgency : (a->order > b->order) - (a->order < b->order);
}

/* Appends a map's entries to `entries`. */
static void gather(const struct map *map, struct map_entry ***entries, size_t *count)
{
    for (struct map_entry *entry = NULL; (entry = map_next(map, entry));)
        *APPEND(*entries, *count) = entry;
}

static void print_path(const char *workspace, const char *host, struct text *out)
{
    const char *inside = path_below(workspace, host);
    escape_terminal(out, !inside ? host : *inside ? inside : ".");
}

static bool print_changes(const struct summary *summary, const char *workspace, struct text *out)
{
    static const char *const verbs[] = {"created", "changed", "deleted"};
    AUTO_FREE struct map_entry **entries = NULL;
    struct text names[ARRAY_LEN(verbs)] = {0}, reviews = {0};
    size_t count = 0, totals[ARRAY_LEN(verbs)] = {0}, before = out->length;

    gather(&summary->touched, &entries, &count);
    gather(&summary->notable, &entries, &count);
    if (count)
        qsort(entries, count, sizeof(struct map_entry *), by_key);
    for (size_t i = 0; i < count; i++) {
        const struct touched *touched = entries[i]->value;
        const char *host = entries[i]->key;
        struct stat status;
        bool exists = lstat(host, &status) == 0 || errno == EACCES;
        size_t verb = !touched->existed ? 0 : exists ? 1 : 2;
        if ((!exists && !touched->existed) || (!touched->note && map_get(&summary->notable, host, strlen(host))))
            continue;
        if (totals[verb]++ < NAMES_SHOWN) {
            text_add(&names[verb], totals[verb] > 1 ? ", " : "");
            print_path(workspace, host, &names[verb]);
        }
        /* A directory is named only if nothing in it is. */
        if (touched->note && exists && !(i + 1 < count && path_below(host, entries[i + 1]->key))) {
            text_add(&reviews, "picket: review ");
            print_path(workspace, host, &reviews);
            text_format(&reviews, ": %s\n", touched->note);
        }
    }
    for (size_t verb = 0; verb < ARRAY_LEN(verbs); verb++) {
        if (totals[verb] > NAMES_SHOWN)
            text_format(&names[verb], " and %zu more", totals[verb] - NAMES_SHOWN);
        if (totals[verb])
            text_format(out, "picket: %s %s\n", verbs[verb], names[verb].data);
        text_free(&names[verb]);
    }
    if (summary->touches_dropped)
        text_format(out, "picket: %zu more changes were not counted\n", summary->touches_dropped);
    text_add(out, text_string(&reviews));
    if (summary->notable_dropped)
        text_format(out, "picket: review the log: %zu more changes were to files that the host may act on\n",
                    summary->notable_dropped);
    text_free(&reviews);
    return out->length > before;
}

static void print_denial(const struct denied *denied, struct text *out)
{
    text_format(out, "picket: denied %s%s", denied->call, denied->subject[0] ? " " : "");
    escape_terminal(out, denied->subject);
    text_add(out, " (");
    escape_terminal(out, denied->why.rule);
    if (denied->count > 1)
        text_format(out, "; %zu times", denied->count);
    text_add(out, ")");
    if (denied->why.flag)
        text_format(out, "; allow with %s%s", denied->why.flag, denied->subject[0] ? " " : "");
    if (denied->why.flag && denied->subject[0])
        escape_shell(out, denied->subject);
    text_add(out, "\n");
}

void summary_print(const struct summary *summary, const char *workspace, const char *log, struct text *out)
{
    AUTO_FREE struct map_entry **entries = NULL;
    size_t count = 0;

    bool changed = print_changes(summary, workspace, out);
    gather(&summary->denied, &entries, &count);
    if (count)
        qsort(entries, count, sizeof(struct map_entry *), by_urgency);
    FOR_EACH(entry, entries, smaller(count, DENIALS_SHOWN))
        print_denial((*entry)->value, out);
    if (count > DENIALS_SHOWN)
        text_format(out, "picket: %zu more denials are in the log\n", count - DENIALS_SHOWN + summary->denials_dropped);
    text_format(out, "picket: %s%slog: ", changed ? "" : "nothing changed; ", count ? "" : "nothing denied; ");
    escape_terminal(out, log);
    text_add(out, "\n");
}

void summary_free(struct summary *summary)
{
    map_clear(&summary->touched, free);
    map_clear(&summary->notable, free);
    map_clear(&summary->denied, free);
}
