#include "supervisor/setup/survey.h"

#include "supervisor/setup/boundary.h"
#include "supervisor/setup/content.h"

static int complete(const struct survey *survey, const struct setting *setting, struct error *error)
{
    if (setting->key == KEY_PROGRAM)
        return survey_program(survey, setting, error);
    if (setting->key == KEY_REGISTRY)
        return survey_npm(survey, setting, error);
    return content_check(survey->policy, survey->workspace, setting, error);
}

int survey_complete(struct policy *policy, const struct user *user, const char *workspace, const char *command,
                    struct error *error)
{
    AUTO_FREE char *real = NULL;

    for (size_t i = 0; i < policy->count; i++) {
        struct setting setting = policy->settings[i]; /* a copy, since the array is about to grow */
        if (setting.key != KEY_PROGRAM && setting.key != KEY_REGISTRY && setting.key != KEY_CONTENT)
            continue;
        real = real ? real : boundary_find_workspace(workspace, user, error);
        if (!real)
            return -1;
        if (complete(&(struct survey){policy, user, real, command}, &setting, error) < 0)
            return FAIL_IN(error, setting.origin);
    }
    return 0;
}
