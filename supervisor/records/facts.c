#include "supervisor/records/facts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sysemu/base/files.h"
#include "sysemu/base/path.h"

enum { FIRST_SIZE = 1024, MOST_NAMED = 10000, MOST_BYTES = 8 << 20 };

/* The low bits of a slot, for side 0; side 1's are the next higher. */
enum { SEEN = 1, HAS_DIGEST = 4, MARK_BITS = 4, MARKS = (1 << MARK_BITS) - 1, BOTH = 3 };

/* Keeps a name apart from a guess that reads the same. */
enum form { AS_NAME, AS_GUESS };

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

static uint64_t hash_of(const struct facts *facts, const struct fact *fact, enum form form)
{
    const char *string = form == AS_NAME ? fact->name : fact->guess;
    bool distinct = form == AS_GUESS && !equal(fact->name, fact->guess);
    return XXH3_64bits_withSeed(string, strlen(string), facts->seed + 2 * (uint64_t)fact->topic + distinct);
}

static uint64_t with_digest(uint64_t hash, const struct fact *fact)
{
    return XXH3_64bits_withSeed(fact->digest, strlen(fact->digest), hash);
}

static bool mark_form(struct facts *facts, const struct fact *fact, enum form form)
{
    uint64_t hash = hash_of(facts, fact, form);
    bool fresh = mark(facts, hash, (*fact->digest ? SEEN | HAS_DIGEST : SEEN) << fact->side);
    return *fact->digest ? mark(facts, with_digest(hash, fact), SEEN << fact->side) : fresh;
}

void facts_add(struct facts *facts, const struct fact *fact)
{
    bool guessed = !equal(fact->name, fact->guess), fresh = mark_form(facts, fact, AS_NAME);

    if (guessed)
        fresh |= mark_form(facts, fact, AS_GUESS);
    if (fresh)
        fprintf(facts->names, "%d%d%s%c%s%c%s%c", fact->topic, fact->side, fact->name, 0, guessed ? fact->guess : "", 0,
                fact->digest, 0);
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
    enum form form = both_have(facts, hash_of(facts, fact, AS_NAME), SEEN) ? AS_NAME : AS_GUESS;
    uint64_t hash = hash_of(facts, fact, form);

    if (!both_have(facts, hash, SEEN))
        note(found, fact, fact->name, false);
    else if (*fact->digest && both_have(facts, hash, HAS_DIGEST) && !both_have(facts, with_digest(hash, fact), SEEN))
        note(found, fact, form == AS_NAME ? fact->name : fact->guess, true);
}

static bool read_string(FILE *file, struct text *string)
{
    return getdelim(&string->data, &string->capacity, '\0', file) > 0;
}

int facts_differ(struct facts *facts, struct differences found[TOPICS], struct error *error)
{
    AUTO_TEXT struct text head = {0}, guess = {0}, digest = {0};
    FILE *file = facts->names;

    if (fflush(file) != 0 || ferror(file) || fseeko(file, 0, SEEK_SET) < 0)
        return FAIL(error, "cannot write a temporary file: %s; set TMPDIR to where there is room", strerror(errno));
    while (read_string(file, &head) && read_string(file, &guess) && read_string(file, &digest)) {
        const char *name = head.data + 2;
        struct fact fact = {head.data[0] - '0', head.data[1] - '0', name, *guess.data ? guess.data : name, digest.data};
        judge(facts, &fact, &found[fact.topic]);
    }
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
