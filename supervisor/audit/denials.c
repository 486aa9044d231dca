#include "supervisor/audit/denials.h"

#include "sysemu/base/escape.h"
#include "sysemu/table.h"

enum { MAX_KEPT = 500, MOST_SHOWN = 20 };

/* Any but the deed and the rule may be empty. */
struct wording {
    const char *deed, *subject, *rule;
    const char *flag, *value; /* what would allow it */
};

struct denied {
    size_t order, count;
    enum urgency urgency;
    struct wording words; /* these lie in `bytes` */
    char bytes[];
};

static bool takes_pattern(const char *flag)
{
    return starts_with(flag, "--un");
}

/* A tool that misses the host's cache and makes its own has not been held back. */
static bool was_made_up_for(const struct view *view, enum urgency urgency, const char *subject)
{
    return urgency == URGENCY_PROBE && view_has_own(view, subject);
}

static struct denied *copy_denied(struct wording words)
{
    const char **strings[] = {&words.deed, &words.subject, &words.rule, &words.flag, &words.value};
    size_t size = 0;

    FOR_EACH(string, strings, ARRAY_LEN(strings))
        size += strlen(**string) + 1;
    struct denied *denied = allocate(sizeof *denied + size);
    char *next = denied->bytes;
    FOR_EACH(string, strings, ARRAY_LEN(strings)) {
        const char *original = **string;
        **string = next;
        next = stpcpy(next, original) + 1;
    }
    denied->words = words;
    return denied;
}

static void note(struct denials *denials, enum urgency urgency, struct wording words)
{
    AUTO_FREE char *key =
        format_string("%s\n%s", *words.flag ? words.flag : words.rule, *words.subject ? words.subject : words.deed);
    struct denied *denied = map_get(&denials->seen, key, strlen(key));
    if (!denied && denials->kept[urgency] >= MAX_KEPT) {
        denials->dropped++;
        return;
    }
    if (!denied) {
        denied = copy_denied(words);
        denied->order = denials->kept[urgency]++;
        denied->urgency = urgency;
        map_put(&denials->seen, key, strlen(key), denied);
    }
    denied->count++;
}

void denials_note(struct denials *denials, const struct call *call, long result)
{
    const struct event *event = &call->event;
    const char *name = call->row ? call->row->name : "a system call", *subject = event->subject ? event->subject : "";
    const char *flag = event->denial.flag ? event->denial.flag : "";
    enum urgency urgency = event->kind == EVENT_NET                    ? URGENCY_NETWORK
                           : result == -ENOENT && !takes_pattern(flag) ? URGENCY_PROBE
                                                                       : URGENCY_REFUSAL;
    if (!was_made_up_for(&call->sandbox->view, urgency, subject))
        note(denials, urgency, (struct wording){name, subject, event->denial.rule, flag, subject});
}

void denials_note_traffic(struct denials *denials, const struct traffic *traffic)
{
    note(denials, URGENCY_NETWORK,
         (struct wording){traffic_get(traffic, TRAFFIC_DEED), traffic_get(traffic, TRAFFIC_SUBJECT),
                          traffic_get(traffic, TRAFFIC_RULE), traffic_get(traffic, TRAFFIC_FLAG),
                          traffic_get(traffic, TRAFFIC_VALUE)});
}

static int by_urgency(const void *left, const void *right)
{
    const struct denied *a = (*(struct map_entry *const *)left)->value, *b = (*(struct map_entry *const *)right)->value;
    return a->urgency != b->urgency ? (int)a->urgency - (int)b->urgency : (int)a->order - (int)b->order;
}

static void print_one(const struct denied *denied, struct text *out)
{
    const struct wording *words = &denied->words;

    text_add(out, "picket: denied ");
    escape_terminal(out, words->deed);
    text_add(out, *words->subject ? " " : "");
    escape_terminal(out, words->subject + (takes_pattern(words->flag) && *words->subject));
    text_add(out, " (");
    escape_terminal(out, words->rule);
    if (denied->count > 1)
        text_format(out, "; %zu times", denied->count);
    text_add(out, *words->flag ? "); allow with " : ")");
    escape_terminal(out, words->flag);
    if (*words->flag && *words->value) {
        text_add(out, " ");
        escape_shell(out, words->value);
    }
    text_add(out, "\n");
}

void denials_print(const struct denials *denials, const struct view *view, struct text *out)
{
    AUTO_FREE struct map_entry **entries = map_sorted(&denials->seen, by_urgency);
    size_t count = 0;

    FOR_EACH(entry, entries, denials->seen.count) {
        const struct denied *denied = (*entry)->value;
        if (!was_made_up_for(view, denied->urgency, denied->words.subject) && count++ < MOST_SHOWN)
            print_one(denied, out);
    }
    size_t unnamed = denials->dropped + count - smaller(count, MOST_SHOWN);
    if (unnamed)
        text_format(out, "picket: %zu more denials are in the log\n", unnamed);
}
