/* picket rm. */
#include "supervisor/commands/arguments.h"
#include "supervisor/commands/commands.h"
#include "supervisor/records/runs.h"
#include "sysemu/base/files.h"
#include "sysemu/base/path.h"

static const char usage[] =
    "Usage: picket rm RUN...\n"
    "\n"
    "Deletes all that is recorded of these runs. RUN is an id, or a name for the latest run that has it.\n"
    "If one of them is live, or is no recorded run, nothing is deleted.\n";

static const struct recorded_run *find_ended(const struct runs *runs, const struct user *user, const char *word,
                                             struct error *error)
{
    const struct recorded_run *run = runs_find(runs, user, word, error);
    if (!run || !log_is_live(run->log))
        return run;
    error_set(error, "the run %s is live; end it first", run->id);
    return NULL;
}

/* The log goes last, so that what cannot be deleted is still listed. A run that was named twice is gone already. */
static int remove_run(const struct recorded_run *run, struct error *error)
{
    AUTO_FREE char *directory = path_parent(run->log);
    AUTO_DIR DIR *listing = open_listing(AT_FDCWD, directory);
    int result = listing ? 0 : -errno;

    for (struct dirent *entry; listing && result == 0 && (entry = readdir(listing));)
        if (!is_dots(entry->d_name) && !equal(entry->d_name, path_name(run->log)))
            result = remove_tree(dirfd(listing), entry->d_name);
    if (result == 0)
        result = remove_tree(AT_FDCWD, directory);
    return result < 0 && result != -ENOENT ? FAIL(error, "cannot delete %s: %s", directory, strerror(-result)) : 0;
}

int command_rm(char **argv)
{
    __attribute__((cleanup(user_free))) struct user user = {0};
    AUTO_WORDS struct word_list operands = {0};
    struct error error;
    int status = 0;

    if (!arguments_read(argv, &(struct tool_syntax){usage, .least = 1, .most = SIZE_MAX}, &operands, &status))
        return status;
    if (user_init(&user, &error) < 0)
        return report_error(&error);
    AUTO_RUNS struct runs runs = runs_list(&user);
    FOR_EACH(word, operands.items, operands.count)
        if (!find_ended(&runs, &user, *word, &error))
            return report_error(&error);
    FOR_EACH(word, operands.items, operands.count) {
        const struct recorded_run *run = runs_find(&runs, &user, *word, &error);
        if (!run || remove_run(run, &error) < 0)
            status = report_error(&error);
    }
    return status;
}
