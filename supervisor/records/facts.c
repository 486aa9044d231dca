#include "supervisor/records/facts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sysemu/base/files.h"
#include "sysemu/base/path.h"

enum { FIRST_SIZE = 1024, MOST_NAMED = 10000, MOST_BYTES = 8 << 20 };

/* The low bits of a slot, for side 0; side 1's are the next higher. */
enum { SEEN = 1, HAS_DIGEST = 4, MARK_BITS = 4, MARKS = (1 << MARK_BITS) - 1, BOTH = 3 };

int facts_open(struct facts *facts, struct error *error)
{
    const char *given = getenv("TMPDIR"), *directory = given && given[0] == '/' ? given : "/tmp";
    AUTO_FREE char *path = path_from(directory, "picket-compare-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0 || unlink(path) < 0 || !(facts->names = fdopen(fd, "w+")))
        return FAIL(error, "cannot make a temporary file in %s: %s", directory, strerror(errno));
    facts->size = FIRST_SIZE;
    facts->slots = allocate(facts->size * sizeof *facts->slots);
    facts->seed = random_number();
    return 0;
}

void facts_close(struct facts *facts)
{
    if (facts->names)
        fclose(facts->names);
    free(facts->slots);
}

static uint64_t *find(const struct facts *facts, uint64_t hash)
{
    size_t index = hash >> MARK_BITS & (facts->size - 1);
    while (facts->slots[index] && (facts->slots[index] ^ hash) >> MARK_BITS)
        index = (index + 1) & (facts->size - 1);
    return &facts->slots[index];
}

static void grow(struct facts *facts)
{
    AUTO_FREE uint64_t *old = facts->slots;
    size_t old_size = facts->size;

    facts->size *= 2;
    facts->slots = allocate(facts->size * sizeof *facts->slots);
    FOR_EACH(slot, old, old_size)
        if (*slot)
            *find(facts, *slot) = *slot;
}

/* Whether any of the marks is new. */
static bool mark(struct facts *facts, uint64_t hash, unsigned marks)
{
    if (facts->count >= facts->size / 4 * 3)
        grow(facts);
    uint64_t *slot = find(facts, hash), before = *slot;
    facts->count += !before;
    *slot |= (hash & ~(uint64_t)MARKS) | marks;
    return *slot != before;
}

static bool both_have(const struct facts *facts, uint64_t hash, unsigned what)
{
    unsigned wanted = what * BOTH;
    return (*find(facts, hash) & wanted) == wanted;
}

static uint64_t hash_of(const struct facts *facts, const struct fact *fact, const char *form)
{
    return XXH3_64bits_withSeed(form, strlen(form), facts->seed + fact->topic);
}

static uint64_t with_digest(uint64_t hash, const struct fact *fact)
{
    return XXH3_64bits_withSeed(fact->digest, strlen(fact->digest), hash);
}

static bool mark_form(struct facts *facts, const struct fact *fact, const char *form)
{
    uint64_t hash = hash_of(facts, fact, form);
    bool fresh = mark(facts, hash, (*fact->digest ? SEEN | HAS_DIGEST : SEEN) << fact->side);
    return *fact->digest ? mark(facts, with_digest(hash, fact), SEEN << fact->side) : fresh;
}

static void write_string(FILE *file, const char *string)
{
    fwrite_unlocked(string, strlen(string) + 1, 1, file);
}

void facts_add(struct facts *facts, const struct fact *fact)
{
    bool fresh = false;

    FOR_EACH(form, fact->forms, FORMS)
        fresh |= **form && mark_form(facts, fact, *form);
    if (!fresh)
        return;
    putc_unlocked(fact->topic * SIDES + fact->side, facts->names);
    write_string(facts->names, fact->digest);
    FOR_EACH(form, fact->forms, FORMS)
        write_string(facts->names, *form);
}

static void note(struct differences *found, const struct fact *fact, const char *name, bool on_both)
{
    struct difference *difference = map_get(&found->named, name, strlen(name));

    if (!difference && (found->named.count >= MOST_NAMED || found->bytes >= MOST_BYTES)) {
        found->unnamed++;
        return;
    }
    if (!difference) {
        difference = allocate(sizeof *difference);
        map_put(&found->named, name, strlen(name), difference);
        found->bytes += strlen(name) + strlen(fact->digest);
    }
    difference->on[fact->side] = true;
    difference->on[!fact->side] |= on_both;
    if (*fact->digest && !difference->digests[fact->side])
        difference->digests[fact->side] = copy_string(fact->digest);
}

static void judge(const struct facts *facts, const struct fact *fact, struct differences *found)
{
    FOR_EACH(form, fact->forms, FORMS) {
        uint64_t hash = hash_of(facts, fact, *form);
        if (!**form || !both_have(facts, hash, SEEN))
            continue;
        if (*fact->digest && both_have(facts, hash, HAS_DIGEST) && !both_have(facts, with_digest(hash, fact), SEEN))
            note(found, fact, *form, true);
        return;
    }
    note(found, fact, fact->forms[0], false);
}

/* The fact's strings are kept in `strings`. */
static bool read_fact(FILE *file, struct text strings[1 + FORMS], struct fact *fact)
{
    int head = getc_unlocked(file);

    FOR_EACH(string, strings, 1 + FORMS)
        if (head == EOF || getdelim(&string->data, &string->capacity, '\0', file) <= 0)
            return false;
    *fact = (struct fact){head / SIDES, head % SIDES, .digest = strings[0].data};
    for (int form = 0; form < FORMS; form++)
        fact->forms[form] = strings[1 + form].data;
    return true;
}

int facts_differ(struct facts *facts, struct differences found[TOPICS], struct error *error)
{
    struct text strings[1 + FORMS] = {0};
    FILE *file = facts->names;

    if (fflush(file) != 0 || ferror(file) || fseeko(file, 0, SEEK_SET) < 0)
        return FAIL(error, "cannot write a temporary file: %s; set TMPDIR to where there is room", strerror(errno));
    for (struct fact fact; read_fact(file, strings, &fact);)
        judge(facts, &fact, &found[fact.topic]);
    FOR_EACH(string, strings, ARRAY_LEN(strings))
        text_free(string);
    return ferror(file) ? FAIL(error, "cannot read a temporary file: %s", strerror(errno)) : 0;
}

static void release(void *value)
{
    struct difference *difference = value;
    FOR_EACH(digest, difference->digests, SIDES)
        free(*digest);
    free(difference);
}

void differences_free(struct differences *differences)
{
    map_clear(&differences->named, release);
}
