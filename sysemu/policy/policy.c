#include "sysemu/policy/policy.h"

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
