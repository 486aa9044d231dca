#include "supervisor/audit/audit.h"

#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>

#include "filters/profile.h"
#include "supervisor/audit/digests.h"
#include "supervisor/audit/fields.h"
#include "supervisor/host/findings.h"
#include "sysemu/base/files.h"
#include "sysemu/base/path.h"
#include "sysemu/table.h"

enum { LOG_FORMAT = 1, LINE_OVERHEAD = 200 };

/* What the end of a run may read, for the digests of changed files. */
static const int64_t digest_budget = 4LL << 30;

static char *make_id(void)
{
    struct tm parts;
    char start[32];

    strftime(start, sizeof start, "%Y%m%d-%H%M%S", gmtime_r(&(time_t){time(NULL)}, &parts));
    return format_string("%s-%08x", start, (unsigned)random_number());
}

static const char *stamp_now(struct stamp *stamp)
{
    struct timespec now;
    struct tm parts;

    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != stamp->second || !stamp->text[0])
        strftime(stamp->text, sizeof stamp->text, "%Y-%m-%dT%H:%M:%S.000000Z", gmtime_r(&now.tv_sec, &parts));
    stamp->second = now.tv_sec;
    long rest = now.tv_nsec / 1000;
    for (char *digit = stamp->text + sizeof stamp->text - 3; digit > stamp->text && *digit != '.'; digit--, rest /= 10)
        *digit = '0' + rest % 10;
    return stamp->text;
}

int audit_open(struct audit *audit, const struct policy *policy, const char *state, const char *copy,
               struct error *error)
{
    const char *level = policy_value(policy, KEY_AUDIT_LEVEL);

    audit->level = equal(level, "denials") ? LEVEL_DENIALS
                   : equal(level, "files") ? LEVEL_FILES
                   : equal(level, "all")   ? LEVEL_ALL
                                           : LEVEL_ACTIONS;
    audit->id = make_id();
    audit->path = format_string("%s/runs/%s/audit.jsonl", state, audit->id);

    AUTO_FREE char *directory = path_parent(audit->path);
    int result = make_directories(directory, 0700);
    if (result == 0)
        result = audit->record = or_errno(open(audit->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600));
    if (result < 0)
        return FAIL(error, "cannot keep this run's record in %s: %s; set XDG_STATE_HOME to a writable directory", state,
                    strerror(-result));
    flock(audit->record, LOCK_EX); /* this tells readers that the run is live */
    if (!copy)
        return 0;
    audit->copy = open(copy, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0600);
    return audit->copy < 0 ? FAIL(error, "--audit: cannot open %s: %s", copy, strerror(errno)) : 0;
}

void audit_share_denials(struct audit *audit, const struct view *view)
{
    const struct mount *mount = view_mount_at(view, DENIALS_PATH, NULL);
    if (mount->kind == MOUNT_PRIVATE && !mount->writable)
        audit->summary.denials.recent = reopen(mount->fd, O_RDWR | O_APPEND);
}

void audit_close(struct audit *audit)
{
    if (audit->record >= 0 && !audit->sequence) {
        AUTO_FREE char *directory = path_parent(audit->path);
        remove_tree(AT_FDCWD, directory);
    }
    close_fd(&audit->record);
    close_fd(&audit->copy);
    free(audit->id);
    free(audit->path);
    map_clear(&audit->programs, free);
    summary_free(&audit->summary);
}

/* One write for each line, so that a supervisor that is killed leaves every event that it had answered. */
static void emit(struct audit *audit, const char *event, const struct text *fields)
{
    AUTO_TEXT struct text line = {0};

    pthread_mutex_lock(&audit->lock);
    text_reserve(&line, fields->length + LINE_OVERHEAD);
    text_add(&line, "{\"seq\":");
    text_add_number(&line, ++audit->sequence);
    add_string(&line, "time", stamp_now(&audit->stamp));
    add_string(&line, "event", event);
    text_append(&line, fields->data, fields->length);
    chain_seal(&audit->chain, &line);
    text_add(&line, "\n");
    int result = write_all(audit->record, line.data, line.length);
    if (result == 0 && audit->copy >= 0)
        result = write_all(audit->copy, line.data, line.length);
    if (result < 0)
        die("the run was ended because its audit log cannot be written: %s", strerror(-result));
    pthread_mutex_unlock(&audit->lock);
}

void audit_start(struct audit *audit, const struct run_facts *facts)
{
    AUTO_TEXT struct text fields = {0}, command = {0}, policy = {0};
    struct stat copy, stream;

    /* An old log gives way only now that the run is sure to start. A file that is a standard stream is not ours. */
    bool shared = audit->copy < 0 || fstat(audit->copy, &copy) < 0 || !S_ISREG(copy.st_mode);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && !shared; fd++)
        shared = fstat(fd, &stream) == 0 && same_file(&stream, &copy);
    if (!shared && ftruncate(audit->copy, 0) < 0)
        die("--audit: cannot empty the file: %s", strerror(errno));

    /* A reader may hold it for an instant, and another run for good. */
    for (int tries = 0; !shared && flock(audit->copy, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK && tries < 10;
         tries++)
        usleep(1000);

    for (char **word = facts->command; *word; word++)
        text_append(&command, *word, strlen(*word) + 1);
    add_number(&fields, "format", LOG_FORMAT);
    add_string(&fields, "version", PICKET_VERSION);
    add_string(&fields, "run", audit->id);
    add_string(&fields, "name", facts->name);
    add_list(&fields, "argv", &command);
    add_string(&fields, "workspace", facts->workspace);
    add_number(&fields, "uid", getuid());
    add_string(&fields, "trap", trap_name(facts->trap));
    add_number(&fields, "landlock", facts->host->landlock);
    findings_print_json(facts->host, facts->trap, &fields);
    policy_print_json(facts->policy, false, &policy);
    conceal(&policy);
    text_format(&fields, ",\"policy\":%s", policy.data);
    emit(audit, "start", &fields);
}

bool audit_wants(const struct audit *audit, const struct call *call)
{
    const struct event *event = &call->event;
    return event->denial.rule || event->action || event->injected ||
           (audit->level >= LEVEL_FILES && (audit->launched || event->kind == EVENT_EXEC));
}

static void add_caller(struct text *line, const struct caller *caller, bool with_parent)
{
    add_number(line, "pid", caller->pid);
    add_number(line, "tid", caller->tid);
    if (with_parent && caller->parent)
        add_number(line, "ppid", caller->parent);
    add_string(line, "exe", caller->exe);
}

void audit_call(struct audit *audit, const struct call *call, long result)
{
    static const char *const kinds[] = {
        [EVENT_SYSCALL] = "syscall", [EVENT_FILE] = "file", [EVENT_NET] = "net", [EVENT_EXEC] = "exec"};
    const struct event *event = &call->event;
    AUTO_TEXT struct text fields = {0};

    if (!audit_wants(audit, call))
        return;
    if (event->denial.rule || event->action) {
        pthread_mutex_lock(&audit->lock);
        summary_note(&audit->summary, call, result);
        pthread_mutex_unlock(&audit->lock);
    }
    if (audit->level == LEVEL_DENIALS && !event->denial.rule && !event->injected)
        return;

    add_caller(&fields, &call->guest->caller, event->kind == EVENT_EXEC);
    add_string(&fields, "syscall", call->row ? call->row->name : "unknown");
    if (!call->row)
        add_number(&fields, "number", call->number);
    add_list(&fields, "args", &event->arguments);
    add_string(&fields, "path", event->path);
    add_string(&fields, "new_path", event->new_path);
    text_add(&fields, event->changes && event->kind == EVENT_FILE ? ",\"change\":true" : "");
    add_list(&fields, "argv", &event->argv);
    if (event->argv.length) /* it has run, so this is the tracer */
        add_string(&fields, "digest", digest_program(&audit->programs, event->program).string);
    add_string(&fields, "protocol", event->protocol);
    add_string(&fields, "host", event->host);
    add_string(&fields, "addr", event->address);
    if (event->address[0])
        add_number(&fields, "port", event->port);
    add_string(&fields, "verdict", event->denial.rule ? "deny" : "allow");
    add_string(&fields, "rule", event->denial.rule ? event->denial.rule : event->allowed_by);
    add_string(&fields, "flag", event->denial.flag);
    add_string(&fields, "value", event->denial.flag ? event->subject : NULL);
    if (result == -EINPROGRESS && event->delayed_error)
        result = -event->delayed_error;
    add_string(&fields, "errno", result < 0 ? strerrorname_np(-result) : NULL);
    if (audit->level == LEVEL_ALL && result >= 0)
        add_number(&fields, "result", result);
    add_string(&fields, "injected", event->injected);
    text_add(&fields, event->stack ? event->stack : "");
    emit(audit, kinds[event->kind], &fields);
}

static void add_traffic_field(struct text *line, enum traffic_field field, const char *value)
{
    static const char *const names[TRAFFIC_DEED] = {[TRAFFIC_FLAG] = "flag",
                                                    [TRAFFIC_VALUE] = "value",
                                                    [TRAFFIC_PID] = "pid",
                                                    [TRAFFIC_TID] = "tid",
                                                    [TRAFFIC_EXE] = "exe",
                                                    [TRAFFIC_PROTOCOL] = "protocol",
                                                    [TRAFFIC_HOST] = "host",
                                                    [TRAFFIC_TYPE] = "type",
                                                    [TRAFFIC_ADDR] = "addr",
                                                    [TRAFFIC_PORT] = "port",
                                                    [TRAFFIC_UPSTREAM] = "upstream",
                                                    [TRAFFIC_METHOD] = "method",
                                                    [TRAFFIC_PATH] = "path",
                                                    [TRAFFIC_STATUS] = "status",
                                                    [TRAFFIC_SECRETS] = "secrets",
                                                    [TRAFFIC_SENT] = "bytes_sent",
                                                    [TRAFFIC_RECEIVED] = "bytes_received",
                                                    [TRAFFIC_VERDICT] = "verdict",
                                                    [TRAFFIC_RULE] = "rule",
                                                    [TRAFFIC_ERRNO] = "errno",
                                                    [TRAFFIC_ERROR] = "error"};
    const char *name = names[field];
    AUTO_TEXT struct text words = {0};

    if (among("pid tid port status bytes_sent bytes_received", name, strlen(name))) {
        add_number(line, name, strtol(value, NULL, 10));
    } else if (field == TRAFFIC_SECRETS) {
        for (const char *letter = value; letter <= value + strlen(value); letter++)
            text_append(&words, *letter == ' ' ? "" : letter, 1);
        add_list(line, name, &words);
    } else {
        add_string(line, name, value);
    }
}

/* The gateway parses hostile bytes, so nothing that it says is trusted to be well formed. */
void audit_traffic(struct audit *audit, const struct traffic *traffic)
{
    const char *event = traffic_get(traffic, TRAFFIC_EVENT);
    bool denied = equal(traffic_get(traffic, TRAFFIC_VERDICT), "deny");
    AUTO_TEXT struct text fields = {0};

    pthread_mutex_lock(&audit->lock);
    if (denied && *traffic_get(traffic, TRAFFIC_DEED))
        denials_note_traffic(&audit->summary.denials, traffic);
    pthread_mutex_unlock(&audit->lock);
    if (audit->level == LEVEL_DENIALS && !denied)
        return;
    for (enum traffic_field field = TRAFFIC_PID; field < TRAFFIC_DEED; field++)
        if (*traffic_get(traffic, field) && (field != TRAFFIC_VALUE || *traffic_get(traffic, TRAFFIC_FLAG)))
            add_traffic_field(&fields, field, traffic->fields[field]);
    emit(audit, equal(event, "dns") || equal(event, "http") ? event : "net", &fields);
}

int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void audit_exit(struct audit *audit, const struct caller *process, int64_t lived_us, int wait_status)
{
    AUTO_TEXT struct text fields = {0};
    if (audit->level == LEVEL_DENIALS)
        return;
    add_caller(&fields, process, true);
    add_number(&fields, "lived_us", lived_us);
    add_number(&fields, "status", exit_status_of(wait_status));
    if (WIFSIGNALED(wait_status))
        add_number(&fields, "signal", WTERMSIG(wait_status));
    emit(audit, "exit", &fields);
}

/* No guest is left, but a link that one planted on the way could lead anywhere. */
static void add_changed_file(struct text *files, const struct view *view, const char *host, int64_t *budget)
{
    AUTO_TEXT struct text real = {0}, path = {0};
    AUTO_CLOSE int fd = open(host, O_PATH | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || read_link(AT_FDCWD, fd_path(fd).string, &real) < 0 || !equal(real.data, host) ||
        !view_translate(view, host, NULL, &path))
        return;
    struct digest digest = digest_file(fd, budget);
    if (!digest.string[0])
        return;
    text_format(files, "%s{\"size\":%lld", files->length ? "," : "", (long long)digest.size);
    add_string(files, "path", path.data);
    add_string(files, "digest", digest.string);
    text_add(files, "}");
}

void audit_end(struct audit *audit, const struct view *view, int status)
{
    AUTO_TEXT struct text fields = {0}, files = {0};
    int64_t budget = digest_budget;

    add_number(&fields, "status", status);
    for (const struct map_entry *file = NULL;
         audit->level > LEVEL_DENIALS && (file = map_next(&audit->summary.changes.touched, file));)
        add_changed_file(&files, view, file->key, &budget);
    if (files.length)
        text_format(&fields, ",\"files\":[%s]", files.data);
    emit(audit, "end", &fields);
}
