#include "sysemu/net/unix_names.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

bool unix_is_abstract(const struct sockname *name)
{
    return name->un.sun_path[0] == '\0';
}

char *unix_describe(const struct sockname *name)
{
    char *text = copy_bytes(name->un.sun_path, name->length - PATH_OFFSET);
    for (size_t i = 0; unix_is_abstract(name) && i < name->length - PATH_OFFSET; i++)
        text[i] = text[i] ? text[i] : '@';
    return text;
}

struct sockname unix_name(const char *path)
{
    struct sockname name = {.un.sun_family = AF_UNIX};
    name.length = PATH_OFFSET + snprintf(name.un.sun_path, sizeof name.un.sun_path, "%s", path) + 1;
    return name;
}

/* The prefix is what keeps the run's names apart from the host's. A collision of hashes stays inside the run. */
struct sockname unix_abstract_alias(const struct network *network, const struct sockname *given)
{
    struct sockname alias = {.un.sun_family = AF_UNIX};
    char *text = alias.un.sun_path + 1;
    size_t room = sizeof alias.un.sun_path - 1;

    int prefix = snprintf(text, room, "picket/%016llx/", (unsigned long long)network->secret);
    if (memcmp(given->un.sun_path + 1, text, prefix) == 0)
        return *given;
    XXH128_hash_t hash = XXH3_128bits(given->un.sun_path, given->length - PATH_OFFSET);
    alias.length = PATH_OFFSET + 1 + prefix +
                   snprintf(text + prefix, room - prefix, "%016llx%016llx", (unsigned long long)hash.high64,
                            (unsigned long long)hash.low64);
    return alias;
}

/* A path may or may not come with its NUL. */
static size_t key_length(const struct sockname *name)
{
    size_t length = name->length > PATH_OFFSET ? name->length - PATH_OFFSET : 0;
    return unix_is_abstract(name) ? length : strnlen(name->un.sun_path, length);
}

void unix_remember(struct network *network, const struct sockname *alias, const struct sockname *given,
                   const char *path)
{
    struct unix_alias *entry = allocate(sizeof *entry + strlen(path) + 1);
    entry->given = *given;
    entry->given.length = PATH_OFFSET + key_length(given) + !unix_is_abstract(given);
    memcpy(entry->path, path, strlen(path) + 1);

    pthread_mutex_lock(&network->lock);
    free(map_put(&network->aliases, alias->un.sun_path, key_length(alias), entry));
    pthread_mutex_unlock(&network->lock);
}

struct unix_alias *unix_recall(struct network *network, const struct sockname *alias)
{
    pthread_mutex_lock(&network->lock);
    const struct unix_alias *entry = map_get(&network->aliases, alias->un.sun_path, key_length(alias));
    void *copy = entry ? copy_bytes(entry, sizeof *entry + strlen(entry->path)) : NULL;
    pthread_mutex_unlock(&network->lock);
    return copy;
}

bool unix_has_aliases(struct network *network)
{
    pthread_mutex_lock(&network->lock);
    bool any = network->aliases.count;
    pthread_mutex_unlock(&network->lock);
    return any;
}
