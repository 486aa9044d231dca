#include "supervisor/setup/environment.h"

#include "sysemu/git/config.h"
#include "sysemu/git/layout.h"

struct variables {
    char **items;
    size_t count;
};

/* Takes over "NAME=VALUE". */
static void put(struct variables *variables, char *assignment)
{
    size_t length = strcspn(assignment, "=") + 1;
    FOR_EACH(item, variables->items, variables->count) {
        if (strncmp(*item, assignment, length) == 0) {
            free(*item);
            *item = assignment;
            return;
        }
    }
    *APPEND(variables->items, variables->count) = assignment;
}

static void pass(struct variables *variables, const char *pattern)
{
    size_t length = strcspn(pattern, "*");
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, pattern, length) == 0 &&
            (pattern[length] ? strchr(*entry, '=') != NULL : (*entry)[length] == '='))
            put(variables, copy_string(*entry));
}

char **environment_build(const struct policy *policy, const char *home, const char *workspace, const char *run)
{
    struct variables variables = {0};

    put(&variables, copy_string("PATH=/usr/local/bin:/usr/bin:/bin"));
    put(&variables, format_string("HOME=%s", home));
    FOR_EACH(setting, policy->settings, policy->count) {
        if (setting->key == KEY_ENV_PASS)
            pass(&variables, setting->value);
        else if (setting->key == KEY_ENV_SET)
            put(&variables, format_string("%s=%s", setting->value, setting->second));
    }
    put(&variables, format_string("PICKET_RUN=%s", run));
    put(&variables, format_string("PICKET_WORKSPACE=%s", workspace));
    *APPEND(variables.items, variables.count) = NULL;
    return variables.items;
}

void environment_free(char **environment)
{
    for (char **entry = environment; entry && *entry; entry++)
        free(*entry);
    free(environment);
}

void environment_git_config(const char *home, const char *workspace, struct text *out)
{
    static const char *const names[] = {"name", "email"};
    AUTO_CONFIG struct git_config config = {0};
    AUTO_FREE char *git_dir = git_find_dir(workspace);

    git_config_load_global(&config, &(struct git_includes){home, git_dir ? git_dir : workspace});
    FOR_EACH(name, names, ARRAY_LEN(names)) {
        const char *value = git_config_get(&config, "user", *name);
        if (!value)
            continue;
        text_format(out, "%s\t%s = \"", out->length ? "" : "[user]\n", *name);
        for (; *value; value++)
            text_format(out, "%s%c", strchr("\"\\\n", *value) ? "\\" : "", *value == '\n' ? 'n' : *value);
        text_add(out, "\"\n");
    }
}
