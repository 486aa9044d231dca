/* A policy, written back as a profile. */
#include "filters/profile.h"

#include "filters/keys.h"
#include "sysemu/base/escape.h"

/* A JSON string is a YAML one too. */
static void print_value(const struct setting *setting, struct text *out)
{
    AUTO_FREE char *text = setting_text(setting);
    if (setting->key == KEY_PTRACE) {
        text_add(out, text);
    } else if (key_infos[setting->key].shape == SHAPE_MAP) {
        escape_json(out, setting->value);
        text_add(out, ": ");
        escape_json(out, setting->second);
    } else {
        escape_json(out, text);
    }
}

void policy_print_yaml(const struct policy *policy, struct text *out)
{
    static const char *const leads[] = {[SHAPE_LIST] = "\n    - ", [SHAPE_MAP] = "\n    ", [SHAPE_ONE] = " "};
    const char *section = "";

    for (enum key key = 0; key < KEY_COUNT; key++) {
        const struct key_info *info = &key_infos[key];
        if (!policy_value(policy, key))
            continue;
        if (!equal(section, info->section))
            text_format(out, "%s:\n", section = info->section);
        text_format(out, "  %s:", info->name);
        FOR_EACH(setting, policy->settings, policy->count) {
            if (setting->key != key || !setting_is_live(policy, setting))
                continue;
            text_add(out, leads[info->shape]);
            print_value(setting, out);
            text_add(out, "  # ");
            escape_terminal(out, setting->origin);
        }
        text_add(out, "\n");
    }
}

void policy_print_json(const struct policy *policy, bool with_values, struct text *out)
{
    static const char *const brackets[][2] = {
        [SHAPE_LIST] = {"[", "]"}, [SHAPE_MAP] = {"{", "}"}, [SHAPE_ONE] = {"", ""}};
    const char *section = NULL;

    text_add(out, "{");
    for (enum key key = 0; key < KEY_COUNT; key++) {
        const struct key_info *info = &key_infos[key];
        const char *separator = "";
        if (!policy_value(policy, key))
            continue;
        if (section && equal(section, info->section))
            text_add(out, ",");
        else
            text_format(out, "%s\"%s\":{", section ? "}," : "", info->section);
        section = info->section;
        text_format(out, "\"%s\":%s", info->name, brackets[info->shape][0]);
        FOR_EACH(setting, policy->settings, policy->count) {
            if (setting->key != key || !setting_is_live(policy, setting))
                continue;
            struct setting shown = *setting;
            if (key == KEY_ENV_SET && !with_values)
                shown.second = "(not logged)";
            text_add(out, separator);
            print_value(&shown, out);
            separator = ",";
        }
        text_add(out, brackets[info->shape][1]);
    }
    text_add(out, section ? "}}" : "}");
}
