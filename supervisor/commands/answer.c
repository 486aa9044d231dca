/* picket pending, approve, deny and watch. */
#include <poll.h>
#include <termios.h>

#include "supervisor/ask/held.h"
#include "supervisor/commands/arguments.h"
#include "supervisor/commands/commands.h"
#include "supervisor/records/runs.h"
#include "supervisor/records/screen.h"
#include "sysemu/base/escape.h"

enum { LOOK_AGAIN_MS = 200 };

static const char pending_usage[] = "Usage: picket pending [--json] [RUN]\n"
                                    "\n"
                                    "Lists the calls that runs with --ask are holding; without RUN, those of all.\n"
                                    "\n"
                                    "Example: picket pending --json | jq -r '.[0].id'\n";
static const char answer_usage[] = "Usage: picket approve [--always] ID...\n"
                                   "       picket deny [--always] ID...\n"
                                   "\n"
                                   "Answers held calls, by the ids that `picket pending` gives.\n"
                                   "\n"
                                   "      --always   for the rest of the run; for a directory, all below it too\n"
                                   "\n"
                                   "Example: picket approve --always 3f2a9c01\n";
static const char watch_usage[] = "Usage: picket watch [RUN]\n"
                                  "\n"
                                  "Asks about each call that a run with --ask holds, until Ctrl-C or the end of RUN.\n"
                                  "\n"
                                  "Example: picket watch\n";

static void show(struct screen *screen, const struct held *held)
{
    screen_cell(screen, BOLD, held->id, 0);
    screen_cell(screen, YELLOW, held->deed, strlen("connect"));
    screen_cell(screen, PLAIN, held->subject, 0);
    text_add(&screen->text, " by ");
    screen_word(screen, held->exe);
    text_format(&screen->text, " (pid %d) in ", held->pid);
    screen_word(screen, held->workspace);
    text_format(&screen->text, ", %d s left", held->seconds_left);
    screen_end_line(screen);
}

static void show_json(struct screen *screen, const struct held_list *list)
{
    AUTO_TEXT struct text json = {0};

    text_add(&json, "[");
    FOR_EACH(held, list->items, list->count) {
        const char *fields[][2] = {{"id", held->id},     {"run", held->run},        {"workspace", held->workspace},
                                   {"kind", held->deed}, {"target", held->subject}, {"exe", held->exe}};
        text_add(&json, held == list->items ? "{" : ",{");
        FOR_EACH(field, fields, ARRAY_LEN(fields)) {
            text_format(&json, "\"%s\":", (*field)[0]);
            escape_json(&json, (*field)[1]);
            text_add(&json, ",");
        }
        text_format(&json, "\"pid\":%d,\"seconds_left\":%d}", held->pid, held->seconds_left);
    }
    text_add(&json, "]");
    screen_json(screen, json.data, json.length);
}

/* A run that is recorded but asks nothing is no error. A mistyped one is. */
static int choose_run(struct user *user, const struct word_list *operands, const char **run, struct error *error)
{
    *run = operands->count ? operands->items[0] : NULL;
    if (user_init(user, error) < 0 || !*run)
        return user->cwd ? 0 : -1;
    AUTO_RUNS struct runs runs = runs_list(user);
    return runs_find(&runs, user, *run, error) ? 0 : -1;
}

int command_pending(char **argv)
{
    __attribute__((cleanup(user_free))) struct user user = {0};
    AUTO_WORDS struct word_list operands = {0};
    struct error error;
    const char *run;
    bool json = false;
    int status;

    if (!arguments_read(argv, &(struct tool_syntax){pending_usage, &(struct tool_flag){"--json", &json}, 1, .most = 1},
                        &operands, &status))
        return status;
    if (choose_run(&user, &operands, &run, &error) < 0)
        return report_error(&error);
    AUTO_HELD struct held_list list = held_find(&user, run);
    AUTO_SCREEN struct screen screen = screen_open();
    if (json)
        show_json(&screen, &list);
    FOR_EACH(held, list.items, json ? 0 : list.count)
        show(&screen, held);
    return 0;
}

static const struct held *by_id(const struct held_list *list, const char *id)
{
    FOR_EACH(held, list->items, list->count)
        if (equal(held->id, id))
            return held;
    return NULL;
}

static void confirm(struct screen *screen, const struct held *held, bool yes, bool always)
{
    text_format(&screen->text, "%s %s: %s ", yes ? "approved" : "denied", always ? "for this run" : "once", held->deed);
    screen_word(screen, held->subject);
    screen_end_line(screen);
}

int command_answer(char **argv)
{
    __attribute__((cleanup(user_free))) struct user user = {0};
    AUTO_WORDS struct word_list ids = {0};
    bool yes = equal(argv[0], "approve"), always = false;
    struct error error;
    int status = 0;

    if (!arguments_read(argv,
                        &(struct tool_syntax){answer_usage, &(struct tool_flag){"--always", &always}, 1, 1, SIZE_MAX,
                                              "an id from `picket pending`"},
                        &ids, &status))
        return status;
    if (user_init(&user, &error) < 0)
        return report_error(&error);
    AUTO_HELD struct held_list list = held_find(&user, NULL);
    AUTO_SCREEN struct screen screen = screen_open();
    FOR_EACH(id, ids.items, ids.count) {
        const struct held *held = by_id(&list, *id);
        error_set(&error, "no call is held as %s; see `picket pending`", *id);
        if (held && held_answer(&user, held, yes, always))
            confirm(&screen, held, yes, always);
        else
            status = report_error(&error);
    }
    return status;
}

static bool is_still_held(const struct user *user, const struct held *held)
{
    AUTO_HELD struct held_list list = held_find(user, held->run);
    return by_id(&list, held->id);
}

/* Returns 1 with a line, 0 if the call is no longer held, or -1 at the end of the input. */
static int read_reply(const struct user *user, const struct held *held, struct text *line)
{
    for (char byte = 0; byte != '\n';) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, LOOK_AGAIN_MS) <= 0) {
            if (!is_still_held(user, held))
                return 0;
        } else if (read(STDIN_FILENO, &byte, 1) != 1) {
            return -1;
        } else if (byte != '\n') {
            text_append(line, &byte, 1);
        }
    }
    return 1;
}

/* False at the end of the input. */
static bool converse(struct screen *screen, const struct user *user, const struct held *held)
{
    AUTO_CLOSE int taken_up = held_take_up(user, held);
    AUTO_TEXT struct text line = {0};

    tcflush(STDIN_FILENO, TCIFLUSH); /* what was typed before the question is no answer to it */
    show(screen, held);
    text_add(&screen->text, "Allow? [y]es, [a]lways, [N]o, ne[v]er: ");
    screen_flush(screen);
    int got = taken_up < 0 ? 0 : read_reply(user, held, &line);
    const char *reply = text_string(&line);
    bool yes = among("y yes a always", reply, line.length), always = among("a always v never", reply, line.length);
    if (got > 0 && held_answer(user, held, yes, always)) {
        confirm(screen, held, yes, always);
    } else {
        text_add(&screen->text, got < 0 ? "denied" : "no longer held");
        screen_end_line(screen);
    }
    return got >= 0;
}

int command_watch(char **argv)
{
    __attribute__((cleanup(user_free))) struct user user = {0};
    AUTO_WORDS struct word_list operands = {0};
    struct error error;
    const char *run;
    int status;

    if (!arguments_read(argv, &(struct tool_syntax){watch_usage, .most = 1}, &operands, &status))
        return status;
    if (choose_run(&user, &operands, &run, &error) < 0)
        return report_error(&error);
    AUTO_SCREEN struct screen screen = screen_open();
    for (;;) {
        AUTO_HELD struct held_list list = held_find(&user, run);
        if (list.count ? !converse(&screen, &user, list.items) : run && !list.runs)
            return 0;
        screen_wait(&screen, list.count ? 0 : LOOK_AGAIN_MS);
    }
}
