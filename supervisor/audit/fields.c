#include "supervisor/audit/fields.h"

#include "sysemu/base/escape.h"

static struct {
    const char **values;
    size_t count;
} concealed;

void fields_conceal(const char *value)
{
    *APPEND(concealed.values, concealed.count) = value;
}

void conceal(struct text *text)
{
    FOR_EACH(value, concealed.values, concealed.count)
        text_replace(text, *value, "(not logged)");
}

static void add_name(struct text *line, const char *name)
{
    char *start = text_reserve(line, strlen(name) + strlen(",\"\":"));
    line->length += stpcpy(stpcpy(stpcpy(start, ",\""), name), "\":") - start;
}

void add_number(struct text *line, const char *name, long number)
{
    add_name(line, name);
    text_add_number(line, number);
}

void add_string(struct text *line, const char *name, const char *string)
{
    AUTO_TEXT struct text copy = {0};

    if (!string || !*string)
        return;
    if (concealed.count) {
        text_add(&copy, string);
        conceal(&copy);
        string = copy.data;
    }
    add_name(line, name);
    escape_json(line, string);
    if (is_utf8(string))
        return;
    text_format(line, ",\"%s_hex\":\"", name);
    escape_hex(line, string, strlen(string));
    text_add(line, "\"");
}

void add_list(struct text *line, const char *name, const struct text *strings)
{
    AUTO_TEXT struct text copy = {0};
    if (concealed.count && strings->length) {
        text_append(&copy, strings->data, strings->length);
        conceal(&copy);
        strings = &copy;
    }
    const char *start = text_string(strings), *end = start + strings->length;
    bool exact = true;

    if (start == end)
        return;
    add_name(line, name);
    for (const char *string = start; string < end; string += strlen(string) + 1) {
        text_add(line, string == start ? "[" : ",");
        escape_json(line, string);
        exact &= is_utf8(string);
    }
    text_add(line, "]");
    if (exact)
        return;
    text_format(line, ",\"%s_hex\":", name);
    for (const char *string = start; string < end; string += strlen(string) + 1) {
        text_add(line, string == start ? "[\"" : "\",\"");
        escape_hex(line, string, strlen(string));
    }
    text_add(line, "\"]");
}
