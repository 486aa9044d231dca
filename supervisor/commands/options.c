#include "supervisor/commands/options.h"

#include "filters/keys.h"
#include "filters/profile.h"

const char options_help[] =
    "Usage: picket run [OPTION...] [--] COMMAND [ARG...]\n"
    "\n"
    "Runs COMMAND with the workspace writable, the system read-only, and all else out of reach.\n"
    "\n"
    "  -p, --profile NAME|FILE   add a profile\n"
    "  -w, --workspace DIR       the writable tree (default: the current directory)\n"
    "      --read PATH[:AT]      add a host path read-only, at AT if given\n"
    "      --write PATH[:AT]     add a host path writable\n"
    "      --hide GLOB           make matches in the workspace absent\n"
    "      --guard GLOB          make matches read-only and uncreatable\n"
    "      --unhide GLOB, --unguard GLOB\n"
    "                            lift a default\n"
    "      --home NAME           keep the private home between runs, under this name\n"
    "      --allow HOST[:PORT]   allow TCP to a name, *.name, IP or CIDR (default ports: 80, 443); udp://IP for UDP\n"
    "      --http 'METHOD HOST[:PORT]/PATH*'\n"
    "                            allow a host for matching requests only\n"
    "      --secret NAME@HOST[:PORT]\n"
    "                            give the guest a stand-in for $NAME, swapped for the real value toward HOST\n"
    "      --add-host NAME:IP    say where an allowed name leads, instead of DNS\n"
    "      --upstream-proxy URL  the site's HTTP proxy, or none (default: $HTTPS_PROXY)\n"
    "      --upstream-ca FILE    also trust these CAs when verifying a host of --secret or --http\n"
    "      --socket PATH         allow a Unix socket of the host's\n"
    "      --listen ADDR:PORT    allow a listener beyond loopback\n"
    "  -e, --env NAME[=VALUE]    pass or set a variable\n"
    "      --allow-ptrace        let debuggers trace inside the run\n"
    "      --scratch             work on a private copy of the workspace, for `picket apply`\n"
    "      --no-undo             keep no journal for `picket diff` and `picket undo`\n"
    "      --ask                 hold an unlisted connect, name or read until `picket approve` or `picket deny`\n"
    "      --timeout TIME        end the run after this long: 90s, 2h\n"
    "      --max-procs N         fail a fork beyond this many processes\n"
    "      --max-memory SIZE, --max-disk SIZE, --max-egress SIZE\n"
    "                            end the run beyond this much memory, written or sent: 512M, 4GiB\n"
    "      --max-requests N      end the run beyond this many inspected HTTP requests\n"
    "      --audit FILE          write the audit log there as well\n"
    "      --audit-level LEVEL   denials, actions (the default), files or all\n"
    "      --stacks              log the caller's stack with each denial, exec and connect\n"
    "      --inject 'CALL:error=ERRNO[:delay=TIME][:path=GLOB][:when=N]'\n"
    "                            fail or delay chosen calls\n"
    "      --name NAME           name the run in its log\n"
    "      --trap TRAP           how calls reach the supervisor: auto (the default), unotify or ptrace\n"
    "  -q, --quiet               drop the closing summary\n"
    "\n"
    "Example: picket run --read ~/datasets --allow example.com -- make test\n";

enum {
    OPTION_PROFILE = KEY_COUNT, /* those below are keys */
    OPTION_WORKSPACE,
    OPTION_AUDIT,
    OPTION_NAME,
    OPTION_TRAP,
    OPTION_SCRATCH,
    OPTION_ASK,
    OPTION_QUIET,
    OPTION_HELP,
};

/* getopt_long would take abbreviations, and each of those would break when a longer flag was added. */
static const struct flag {
    const char *name;
    int meaning;
    char letter;
    bool takes_value;
} flags[] = {
    {"profile", OPTION_PROFILE, 'p', true},
    {"workspace", OPTION_WORKSPACE, 'w', true},
    {"read", KEY_READ, 0, true},
    {"write", KEY_WRITE, 0, true},
    {"hide", KEY_HIDE, 0, true},
    {"guard", KEY_GUARD, 0, true},
    {"unhide", KEY_UNHIDE, 0, true},
    {"unguard", KEY_UNGUARD, 0, true},
    {"home", KEY_HOME, 0, true},
    {"allow", KEY_ALLOW, 0, true},
    {"http", KEY_HTTP, 0, true},
    {"secret", KEY_SECRET, 0, true},
    {"add-host", KEY_HOST, 0, true},
    {"upstream-proxy", KEY_PROXY, 0, true},
    {"upstream-ca", KEY_UPSTREAM_CA, 0, true},
    {"socket", KEY_SOCKET, 0, true},
    {"listen", KEY_LISTEN, 0, true},
    {"env", KEY_ENV_PASS, 'e', true},
    {"allow-ptrace", KEY_PTRACE, 0, false},
    {"scratch", OPTION_SCRATCH, 0, false},
    {"no-undo", KEY_UNDO, 0, false},
    {"ask", OPTION_ASK, 0, false},
    {"timeout", KEY_TIMEOUT, 0, true},
    {"max-procs", KEY_MAX_PROCS, 0, true},
    {"max-memory", KEY_MAX_MEMORY, 0, true},
    {"max-disk", KEY_MAX_DISK, 0, true},
    {"max-egress", KEY_MAX_EGRESS, 0, true},
    {"max-requests", KEY_MAX_REQUESTS, 0, true},
    {"audit", OPTION_AUDIT, 0, true},
    {"audit-level", KEY_AUDIT_LEVEL, 0, true},
    {"stacks", KEY_STACKS, 0, false},
    {"inject", KEY_INJECT, 0, true},
    {"name", OPTION_NAME, 0, true},
    {"trap", OPTION_TRAP, 0, true},
    {"quiet", OPTION_QUIET, 'q', false},
    {"help", OPTION_HELP, 'h', false},
};

struct given {
    const struct flag *flag;
    const char *value;
};

struct scanner {
    char **next;
    struct given *found;
    size_t count;
};

/* `attached` is the value if it was in the same word. */
static int take(struct scanner *scanner, const struct flag *flag, const char *attached, struct error *error)
{
    if (!flag->takes_value && attached)
        return FAIL(error, "--%s takes no value", flag->name);
    if (flag->takes_value && !attached && (!*scanner->next || equal(*scanner->next, "--")))
        return FAIL(error, "--%s needs a value", flag->name);
    const char *state = starts_with(flag->name, "no-") ? "false" : "true";
    const char *value = !flag->takes_value ? state : attached ? attached : *scanner->next++;
    *APPEND(scanner->found, scanner->count) = (struct given){flag, value};
    return 0;
}

static int scan_long(struct scanner *scanner, const char *word, struct error *error)
{
    int length = strcspn(word, "=");
    FOR_EACH(flag, flags, ARRAY_LEN(flags))
        if (among(flag->name, word, length))
            return take(scanner, flag, word[length] ? word + length + 1 : NULL, error);
    return FAIL(error, "unknown option --%.*s; see `picket run --help`", length, word);
}

static int scan_short(struct scanner *scanner, const char *letters, struct error *error)
{
    FOR_EACH(flag, flags, ARRAY_LEN(flags)) {
        if (flag->letter != *letters)
            continue;
        int result = take(scanner, flag, flag->takes_value && letters[1] ? letters + 1 : NULL, error);
        return result < 0 || flag->takes_value || !letters[1] ? result : scan_short(scanner, letters + 1, error);
    }
    return FAIL(error, "unknown option -%c; see `picket run --help`", *letters);
}

static int scan(struct scanner *scanner, struct error *error)
{
    while (*scanner->next && (*scanner->next)[0] == '-' && (*scanner->next)[1]) {
        const char *word = *scanner->next++;
        if (equal(word, "--"))
            break;
        if ((word[1] == '-' ? scan_long(scanner, word + 2, error) : scan_short(scanner, word + 1, error)) < 0)
            return -1;
    }
    return 0;
}

static int add_setting(struct policy *policy, const struct given *given, const struct user *user, struct error *error)
{
    const struct flag *flag = given->flag;
    const char *sign = flag->meaning == KEY_ENV_PASS ? strchr(given->value, '=') : NULL;
    AUTO_FREE char *value = sign ? copy_bytes(given->value, sign - given->value) : copy_string(given->value);
    /* A proxy's URL may hold a password, and a mistaken --secret NAME=VALUE its value. */
    bool quoted =
        flag->takes_value && flag->meaning != KEY_PROXY && !(flag->meaning == KEY_SECRET && strchr(value, '='));
    AUTO_FREE char *origin = format_string("--%s%s%s", flag->name, quoted ? " " : "", quoted ? value : "");
    struct source source = {origin, user->cwd, user->home, false};

    if (policy_add(policy, sign ? KEY_ENV_SET : flag->meaning, value, sign ? sign + 1 : NULL, &source, error) < 0)
        return FAIL_IN(error, origin);
    return 0;
}

static int apply(struct options *options, const struct given *given, const struct user *user, struct error *error)
{
    switch (given->flag->meaning) {
    case OPTION_PROFILE:
    case OPTION_HELP:
        return 0;
    case OPTION_WORKSPACE:
        if (options->workspace)
            return FAIL(error, "there is only one workspace; add other trees with --write");
        options->workspace = given->value;
        return 0;
    case OPTION_AUDIT:
        if (options->audit)
            return FAIL(error, "--audit can be given only once");
        options->audit = source_path(&(struct source){.directory = user->cwd, .home = user->home}, given->value);
        return 0;
    case OPTION_NAME:
        options->name = given->value;
        return 0;
    case OPTION_TRAP:
        options->trap = given->value;
        return among("auto unotify ptrace", given->value, strlen(given->value))
                   ? 0
                   : FAIL(error, "--trap %s: give auto, unotify or ptrace", given->value);
    case OPTION_SCRATCH:
        options->scratch = true;
        return 0;
    case OPTION_ASK:
        options->ask = true;
        return 0;
    case OPTION_QUIET:
        options->quiet = true;
        return 0;
    default:
        return add_setting(&options->policy, given, user, error);
    }
}

static int apply_all(struct options *options, const struct scanner *scanner, const struct user *user,
                     struct error *error)
{
    __attribute__((cleanup(loader_free))) struct loader loader = {&options->policy, user->home, user->profiles};

    if (loader_start(&loader, error) < 0)
        return -1;
    FOR_EACH(given, scanner->found, scanner->count)
        if (given->flag->meaning == OPTION_PROFILE && loader_add(&loader, given->value, user->cwd, error) < 0)
            return -1;
    FOR_EACH(given, scanner->found, scanner->count)
        if (apply(options, given, user, error) < 0)
            return -1;
    return 0;
}

int options_parse(struct options *options, char **argv, const struct user *user, struct error *error)
{
    struct scanner scanner = {.next = argv + 1};
    int result = scan(&scanner, error);

    options->command = scanner.next;
    options->trap = "auto";
    FOR_EACH(given, scanner.found, scanner.count)
        options->help |= given->flag->meaning == OPTION_HELP;
    if (result == 0 && !options->help)
        result = apply_all(options, &scanner, user, error);
    free(scanner.found);
    return result;
}

void options_free(struct options *options)
{
    policy_free(&options->policy);
    free(options->audit);
}
