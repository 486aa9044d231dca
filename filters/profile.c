/* The schema: from a YAML document to settings. */
#include "filters/profile.h"

#include "filters/document.h"
#include "filters/keys.h"

/* Ignoring one of these would be a rule accepted and not enforced, so each is refused by name. */
static const char unsupported_keys[] =
    "secrets inject limits.timeout limits.procs limits.memory limits.disk limits.egress limits.requests files.home "
    "network.hosts network.http network.upstream_proxy network.upstream_ca audit.stacks";

struct reader {
    struct loader *loader;
    yaml_document_t document;
    const char *name, *directory;
    struct error *error;
};

#define FAIL_AT(reader, node, format, ...)                                                                             \
    FAIL((reader)->error, "%s:%zu: " format, (reader)->name, (node)->start_mark.line + 1, __VA_ARGS__)

static const char *scalar(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_null(const yaml_node_t *node)
{
    const char *text = scalar(node);
    return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || among("~ null Null NULL", text, strlen(text)));
}

static bool is_empty(const yaml_node_t *node)
{
    if (node->type == YAML_SEQUENCE_NODE)
        return node->data.sequence.items.start == node->data.sequence.items.top;
    return node->type == YAML_MAPPING_NODE ? node->data.mapping.pairs.start == node->data.mapping.pairs.top
                                           : is_null(node);
}

static yaml_node_t *node_at(struct reader *reader, int index)
{
    return yaml_document_get_node(&reader->document, index);
}

typedef int entry_reader(struct reader *reader, const void *context, const yaml_node_t *key, const yaml_node_t *value);

static int read_mapping(struct reader *reader, const yaml_node_t *node, const char *what, entry_reader *read_entry,
                        const void *context)
{
    struct map seen = {0};
    int result = 0;

    if (is_empty(node))
        return 0;
    if (node->type != YAML_MAPPING_NODE)
        return FAIL_AT(reader, node, "%s must be 'key: value' lines", what);
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; result == 0 && pair < node->data.mapping.pairs.top;
         pair++) {
        yaml_node_t *key = node_at(reader, pair->key);
        const char *name = scalar(key);
        const yaml_node_t *first = name ? map_put(&seen, name, strlen(name), key) : NULL;
        if (!name)
            result = FAIL_AT(reader, key, "a key in %s is not a plain name", what);
        else if (first)
            result = FAIL_AT(reader, key, "duplicate key '%s', first on line %zu", name, first->start_mark.line + 1);
        else
            result = read_entry(reader, context, key, node_at(reader, pair->value));
    }
    map_clear(&seen, NULL);
    return result;
}

typedef int item_reader(struct reader *reader, enum key key, const yaml_node_t *item);

static int read_item(struct reader *reader, enum key key, const yaml_node_t *item, const char *what, item_reader *read)
{
    if (!scalar(item))
        return FAIL_AT(reader, item, "%s takes plain values; put quotes around one that has [, { or ': ' in it", what);
    if (!is_null(item))
        return read(reader, key, item);
    return *scalar(item) ? FAIL_AT(reader, item, "'%s' means nothing in YAML; put quotes around it", scalar(item)) : 0;
}

static int read_list(struct reader *reader, enum key key, const yaml_node_t *node, const char *what, item_reader *read)
{
    if (is_empty(node))
        return 0;
    /* Without brackets or dashes, YAML joins "a, b" or two lines into one value, which as a pattern matches nothing. */
    bool plain = scalar(node) && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (plain && (strstr(scalar(node), ", ") || scalar(node)[0] == '-' || node->end_mark.line != node->start_mark.line))
        return FAIL_AT(reader, node, "'%s' is read as one value; write a list as [a, b], or put quotes around it",
                       scalar(node));
    if (node->type != YAML_SEQUENCE_NODE)
        return read_item(reader, key, node, what, read);
    for (yaml_node_item_t *index = node->data.sequence.items.start; index < node->data.sequence.items.top; index++) {
        const yaml_node_t *item = node_at(reader, *index);
        if (scalar(item) && item->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
            item->end_mark.line != item->start_mark.line)
            return FAIL_AT(reader, item, "'%s' is read as one value; check the indentation and the commas",
                           scalar(item));
        if (read_item(reader, key, item, what, read) < 0)
            return -1;
    }
    return 0;
}

static int add(struct reader *reader, enum key key, const yaml_node_t *node, const char *second)
{
    AUTO_FREE char *origin = format_string("%s:%zu", reader->name, node->start_mark.line + 1);
    struct source source = {origin, reader->directory ? reader->directory : "/", reader->loader->home,
                            !reader->directory};
    if (policy_add(reader->loader->policy, key, scalar(node), second, &source, reader->error) < 0)
        return FAIL_IN(reader->error, origin);
    return 0;
}

static int add_value(struct reader *reader, enum key key, const yaml_node_t *item)
{
    return add(reader, key, item, NULL);
}

static int add_pair(struct reader *reader, const void *key, const yaml_node_t *name, const yaml_node_t *value)
{
    if (!scalar(value))
        return FAIL_AT(reader, value, "the value of %s must be plain text", scalar(name));
    return add(reader, *(const enum key *)key, name, is_null(value) ? "" : scalar(value));
}

static int add_base(struct reader *reader, enum key key, const yaml_node_t *item)
{
    (void)key;
    AUTO_FREE char *origin = format_string("%s:%zu", reader->name, item->start_mark.line + 1);
    int result = loader_add(reader->loader, scalar(item), reader->directory ? reader->directory : "/", reader->error);
    return result == PROFILE_UNUSABLE ? FAIL_IN(reader->error, origin) : result;
}

static int refuse_key(struct reader *reader, const char *section, const yaml_node_t *key, const yaml_node_t *value)
{
    AUTO_FREE char *full = section ? format_string("%s.%s", section, scalar(key)) : copy_string(scalar(key));
    AUTO_TEXT struct text known = {0};

    if (among(unsupported_keys, full, strlen(full)))
        return is_empty(value) || (equal(full, "audit.stacks") && scalar(value) && equal(scalar(value), "false"))
                   ? 0
                   : FAIL_AT(reader, key, "this version cannot enforce '%s'", full);
    text_add(&known, section ? "" : ", extends");
    FOR_EACH(info, key_infos, KEY_COUNT) {
        if (!section && equal(info->name, full))
            return FAIL_AT(reader, key, "unknown key '%s'; it belongs under '%s:', indented", full, info->section);
        if (section ? equal(info->section, section) : info == key_infos || !equal(info->section, info[-1].section))
            text_format(&known, ", %s", section ? info->name : info->section);
    }
    return FAIL_AT(reader, key, "unknown key '%s'%s%s", full, known.length ? "; the keys here are" : "",
                   known.length ? known.data + 1 : "");
}

static int read_setting(struct reader *reader, const void *section, const yaml_node_t *name, const yaml_node_t *value)
{
    for (enum key key = 0; key < KEY_COUNT; key++) {
        const struct key_info *info = &key_infos[key];
        if (!equal(info->section, section) || !equal(info->name, scalar(name)))
            continue;
        AUTO_FREE char *what = format_string("%s.%s", info->section, info->name);
        if (info->shape == SHAPE_MAP)
            return read_mapping(reader, value, what, add_pair, &key);
        if (info->shape == SHAPE_ONE && !scalar(value))
            return FAIL_AT(reader, value, "%s takes one value", what);
        return read_list(reader, key, value, what, add_value);
    }
    return refuse_key(reader, section, name, value);
}

static int read_bases(struct reader *reader, const void *unused, const yaml_node_t *key, const yaml_node_t *value)
{
    (void)unused;
    return equal(scalar(key), "extends") ? read_list(reader, KEY_COUNT, value, "extends", add_base) : 0;
}

static int read_section(struct reader *reader, const void *unused, const yaml_node_t *key, const yaml_node_t *value)
{
    (void)unused;
    const char *name = scalar(key);
    bool known = equal(name, "limits");
    FOR_EACH(info, key_infos, KEY_COUNT)
        known |= equal(info->section, name);
    if (known)
        return read_mapping(reader, value, name, read_setting, name);
    return equal(name, "extends") ? 0 : refuse_key(reader, NULL, key, value);
}

int loader_add_text(struct loader *loader, const char *name, const char *directory, const struct text *text,
                    struct error *error)
{
    struct reader reader = {loader, .name = name, .directory = directory, .error = error};
    if (document_load(&reader.document, name, text, error) < 0)
        return -1;
    const yaml_node_t *root = yaml_document_get_root_node(&reader.document);
    /* The bases come first wherever `extends` stands, so that this profile's single values win. */
    int result = root ? read_mapping(&reader, root, "a profile", read_bases, NULL) : 0;
    if (root && result == 0)
        result = read_mapping(&reader, root, "a profile", read_section, NULL);
    yaml_document_delete(&reader.document);
    return result;
}
