#include "supervisor/trap/arena.h"

#include "tests/unit/unit.h"

/* The allocator needs only somewhere to copy to. */
static char memory[PINNED_SIZE], bytes[PINNED_SIZE];
static struct arena arena = {.pinned = memory};

TEST(the_first_gap_that_fits_is_used_again)
{
    uint64_t first = arena_pin(&arena, bytes, 40), second = arena_pin(&arena, bytes, 40);
    ck_assert_uint_eq(first, PINNED_ADDRESS);
    arena_unpin(&arena, first);
    ck_assert_uint_gt(arena_pin(&arena, bytes, 100), second);
    ck_assert_uint_eq(arena_pin(&arena, bytes, 40), first);
}

TEST(empty_pins_have_addresses_of_their_own)
{
    uint64_t first = arena_pin(&arena, bytes, 0), second = arena_pin(&arena, bytes, 0);
    ck_assert(first && second && first != second);
}

TEST(a_full_arena_refuses_until_a_pin_goes)
{
    ck_assert_uint_eq(arena_pin(&arena, bytes, PINNED_SIZE), 0);
    ck_assert_uint_eq(arena_pin(&arena, bytes, PINNED_SIZE - 1), PINNED_ADDRESS);
    arena_unpin(&arena, 0);
    arena_unpin(&arena, PINNED_ADDRESS + 16);
    ck_assert_uint_eq(arena_pin(&arena, bytes, 1), 0);
    arena_unpin(&arena, PINNED_ADDRESS);
    ck_assert_uint_eq(arena_pin(&arena, bytes, 1), PINNED_ADDRESS);
}

TEST(pins_keep_their_bytes_whatever_comes_and_goes)
{
    struct {
        uint64_t address;
        size_t length;
    } held[200] = {0};
    size_t refused = 0;

    for (int turn = 0; turn < 5000; turn++) {
        size_t slot = seeded_random() % ARRAY_LEN(held);
        uint64_t address = held[slot].address;
        if (address) {
            memset(bytes, slot + 1, held[slot].length);
            ck_assert(address % 16 == 0 && address + held[slot].length <= SCRATCH_ADDRESS);
            ck_assert(memcmp(memory + (address - PINNED_ADDRESS), bytes, held[slot].length) == 0);
            arena_unpin(&arena, address);
        }
        held[slot].length = seeded_random() % (turn % 2 ? 64 : 40000);
        memset(bytes, slot + 1, held[slot].length);
        held[slot].address = arena_pin(&arena, bytes, held[slot].length);
        refused += !held[slot].address;
    }
    FOR_EACH(pin, held, ARRAY_LEN(held))
        arena_unpin(&arena, pin->address);
    ck_assert(refused > 0 && arena.count == 0);
}
