#include "supervisor/gateway/mask.h"

void swaps_add(struct swaps *swaps, const char *from, const char *to)
{
    struct swap *swap = APPEND(swaps->items, swaps->count);
    text_add(&swap->from, from);
    text_add(&swap->to, to);
}

void swaps_free(struct swaps *swaps)
{
    FOR_EACH(swap, swaps->items, swaps->count) {
        text_free(&swap->from);
        text_free(&swap->to);
    }
    free(swaps->items);
    *swaps = (struct swaps){0};
}

/* The longest that the bytes start with, or unless they are the last, that they are the start of. */
static const struct swap *find(const struct mask *mask, const char *bytes, size_t length, bool last)
{
    const struct swap *best = NULL;
    FOR_EACH(set, mask->sets, ARRAY_LEN(mask->sets))
        FOR_EACH(swap, *set ? (*set)->items : NULL, (*set)->count)
            if ((swap->from.length <= length || !last) && (!best || swap->from.length > best->from.length) &&
                memcmp(bytes, swap->from.data, smaller(swap->from.length, length)) == 0)
                best = swap;
    return best;
}

void mask_apply(struct mask *mask, struct text *part, bool last)
{
    bool starts[UINT8_MAX + 1] = {false};
    AUTO_TEXT struct text whole = mask->held;

    FOR_EACH(set, mask->sets, ARRAY_LEN(mask->sets))
        FOR_EACH(swap, *set ? (*set)->items : NULL, (*set)->count)
            starts[(uint8_t)swap->from.data[0]] = true;
    text_append(&whole, part->data, part->length);
    text_resize(part, 0);
    mask->held = (struct text){0};

    const char *next = whole.data, *copied = next, *end = next + whole.length;
    while (next < end) {
        const struct swap *swap = starts[(uint8_t)*next] ? find(mask, next, end - next, last) : NULL;
        if (!swap) {
            next++;
        } else if (swap->from.length > (size_t)(end - next)) {
            text_append(&mask->held, next, end - next);
            break;
        } else {
            text_append(part, copied, next - copied);
            text_append(part, swap->to.data, swap->to.length);
            copied = next += swap->from.length;
        }
    }
    text_append(part, copied, next - copied);
}
