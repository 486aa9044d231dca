#include "sysemu/policy/policy.h"

#include "sysemu/base/path.h"

void policy_free(struct policy *policy)
{
    FOR_EACH(setting, policy->settings, policy->count) {
        free(setting->value);
        free(setting->second);
        free(setting->origin);
    }
    FOR_EACH(source, policy->sources, policy->source_count)
        free(*source);
    free(policy->settings);
    free(policy->sources);
    *policy = (struct policy){0};
}

const char *policy_value(const struct policy *policy, enum key key)
{
    const char *value = NULL;
    FOR_EACH(setting, policy->settings, policy->count)
        if (setting->key == key)
            value = setting->value;
    return value;
}

static bool holds(const char *tree, const char *path, const char *but_not)
{
    return tree && path_below(tree, path) && !(but_not && path_below(tree, but_not));
}

bool policy_lets_write(const struct policy *policy, const char *workspace, const char *path, const char *but_not)
{
    FOR_EACH(setting, policy->settings, policy->count) {
        AUTO_FREE char *tree = setting->key == KEY_WRITE ? realpath(setting->value, NULL) : NULL;
        if (holds(tree, path, but_not))
            return true;
    }
    return holds(workspace, path, but_not);
}
