#include "supervisor/audit/denials.h"

#include "sysemu/base/escape.h"
#include "sysemu/table.h"

enum { MAX_KEPT = 500, MOST_SHOWN = 20 };

struct denied {
    size_t order, count;
    enum urgency urgency;
    struct denial why;
    const char *call;
    char subject[];
};

static bool takes_pattern(const struct denial *why)
{
    return why->flag && starts_with(why->flag, "--un");
}

/* A tool that misses the host's cache and makes its own has not been held back. */
static bool was_made_up_for(const struct view *view, enum urgency urgency, const char *subject)
{
    return urgency == URGENCY_PROBE && view_has_own(view, subject);
}

void denials_note(struct denials *denials, const struct call *call, long result)
{
    const struct event *event = &call->event;
    const char *name = call->row ? call->row->name : "a system call", *subject = event->subject ? event->subject : "";
    enum urgency urgency = event->kind == EVENT_NET                              ? URGENCY_NETWORK
                           : result == -ENOENT && !takes_pattern(&event->denial) ? URGENCY_PROBE
                                                                                 : URGENCY_REFUSAL;
    if (was_made_up_for(&call->sandbox->view, urgency, subject))
        return;

    AUTO_FREE char *key = format_string("%s\n%s", event->denial.flag ? event->denial.flag : event->denial.rule,
                                        *subject ? subject : name);
    struct denied *denied = map_get(&denials->seen, key, strlen(key));
    if (!denied && denials->kept[urgency] >= MAX_KEPT) {
        denials->dropped++;
        return;
    }
    if (!denied) {
        denied = allocate(sizeof *denied + strlen(subject) + 1);
        *denied = (struct denied){denials->kept[urgency]++, 0, urgency, event->denial, name};
        memcpy(denied->subject, subject, strlen(subject) + 1);
        map_put(&denials->seen, key, strlen(key), denied);
    }
    denied->count++;
}

static int by_urgency(const void *left, const void *right)
{
    const struct denied *a = (*(struct map_entry *const *)left)->value, *b = (*(struct map_entry *const *)right)->value;
    return a->urgency != b->urgency ? (int)a->urgency - (int)b->urgency : (int)a->order - (int)b->order;
}

static void print_one(const struct denied *denied, struct text *out)
{
    const char *subject = denied->subject, *space = *subject ? " " : "";

    text_format(out, "picket: denied %s%s", denied->call, space);
    escape_terminal(out, subject + (takes_pattern(&denied->why) && *subject));
    text_add(out, " (");
    escape_terminal(out, denied->why.rule);
    if (denied->count > 1)
        text_format(out, "; %zu times", denied->count);
    text_add(out, ")");
    if (denied->why.flag)
        text_format(out, "; allow with %s%s", denied->why.flag, space);
    if (denied->why.flag && *subject)
        escape_shell(out, subject);
    text_add(out, "\n");
}

void denials_print(const struct denials *denials, const struct view *view, struct text *out)
{
    AUTO_FREE struct map_entry **entries = map_sorted(&denials->seen, by_urgency);
    size_t count = 0;

    FOR_EACH(entry, entries, denials->seen.count) {
        const struct denied *denied = (*entry)->value;
        if (!was_made_up_for(view, denied->urgency, denied->subject) && count++ < MOST_SHOWN)
            print_one(denied, out);
    }
    size_t unnamed = denials->dropped + count - smaller(count, MOST_SHOWN);
    if (unnamed)
        text_format(out, "picket: %zu more denials are in the log\n", unnamed);
}
