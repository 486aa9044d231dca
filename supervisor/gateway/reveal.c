#include "supervisor/gateway/reveal.h"

#include <strings.h>

#include "sysemu/base/base64.h"

/* The encoded part of Basic credentials, or NULL. `decoded` gets USER:PASSWORD. */
static const char *read_basic(const struct header *header, struct text *decoded)
{
    const char *value = text_string(&header->value);
    if (!header_is(header, "Authorization") || strncasecmp(value, "Basic ", strlen("Basic ")) != 0)
        return NULL;
    value += strlen("Basic") + strspn(value + strlen("Basic"), " ");
    return base64_decode(decoded, value, strlen(value)) ? value : NULL;
}

/* It has been judged, and under a wildcard it could hold anything. */
static bool is_fixed(const struct header *header)
{
    return header_is(header, "Host");
}

static bool holds(const struct text *text, const char *string)
{
    return memmem(text_string(text), text->length, string, strlen(string));
}

bool request_wants(const struct request *request, const struct secret *secret, const struct host_rules *rules,
                   const struct authority *to)
{
    bool listed = false;

    FOR_EACH(rule, rules->items, rules->count)
        listed |= rule->secret && equal(rule->secret, secret->name) && host_pattern_matches(&rule->pattern, to);
    FOR_EACH(header, request->head.headers.items, listed ? request->head.headers.count : 0) {
        AUTO_TEXT struct text decoded = {0};
        if (is_fixed(header))
            continue;
        if (holds(&header->value, secret->stand_in) ||
            (read_basic(header, &decoded) && holds(&decoded, secret->stand_in)))
            return true;
    }
    return false;
}

static void reveal_in_basic(struct request *request, struct header *header, const struct secret *secret)
{
    AUTO_TEXT struct text decoded = {0}, encoded = {0};
    const char *given = read_basic(header, &decoded);

    if (!given || !text_replace(&decoded, secret->stand_in, secret->values[0]))
        return;
    /* An earlier secret may have been put there already, as the user's name. */
    FOR_EACH(echo, request->echoes.items, request->echoes.count)
        given = equal(echo->from.data, given) ? echo->to.data : given;
    base64_encode(&encoded, decoded.data, decoded.length);
    swaps_add(&request->echoes, encoded.data, given);
    text_set(&header->value, "Basic ");
    text_add(&header->value, encoded.data);
}

void request_reveal(struct request *request, const struct secret *secret)
{
    FOR_EACH(header, request->head.headers.items, request->head.headers.count) {
        if (is_fixed(header))
            continue;
        reveal_in_basic(request, header, secret);
        text_replace(&header->value, secret->stand_in, secret->values[0]);
    }
    text_format(&request->secrets, "%s%s", request->secrets.length ? " " : "", secret->name);
}
