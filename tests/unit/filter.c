/* Runs the compiled program in an interpreter, and holds its verdicts to the table's. */
#include "filters/filter.h"

#include <inttypes.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "supervisor/arch/arch.h"
#include "sysemu/guest.h"
#include "sysemu/table.h"
#include "tests/unit/unit.h"

enum { NUMBERS = 1024, ARGUMENTS = 6, X32_BIT = 0x40000000 };

static const bool tracer_choices[] = {false, true};

static struct sock_fprog program;
static bool use_tracer;

static void compile(bool tracer)
{
    struct error error;
    use_tracer = tracer;
    ck_assert_msg(filter_compile(&program, use_tracer, &error) == 0, "%s", error.message);
}

static uint32_t interpret(uint32_t arch, uint32_t number, const uint64_t args[ARGUMENTS])
{
    union {
        struct seccomp_data call;
        uint32_t words[sizeof(struct seccomp_data) / 4];
    } input = {{(int)number, arch, seeded_random(), {args[0], args[1], args[2], args[3], args[4], args[5]}}};
    uint32_t accumulator = 0;

    for (size_t next = 0; next < program.len;) {
        struct sock_filter step = program.filter[next++];
        switch (step.code) {
        case BPF_LD | BPF_ABS: /* of a word */
            if (step.k % 4 || step.k >= sizeof input)
                ck_abort_msg("instruction %zu loads from offset %u", next - 1, step.k);
            accumulator = input.words[step.k / 4];
            break;
        case BPF_ALU | BPF_AND:
            accumulator &= step.k;
            break;
        case BPF_JMP | BPF_JA:
            next += step.k;
            break;
        case BPF_JMP | BPF_JEQ:
            next += accumulator == step.k ? step.jt : step.jf;
            break;
        case BPF_JMP | BPF_JGT:
            next += accumulator > step.k ? step.jt : step.jf;
            break;
        case BPF_JMP | BPF_JGE:
            next += accumulator >= step.k ? step.jt : step.jf;
            break;
        case BPF_JMP | BPF_JSET:
            next += accumulator & step.k ? step.jt : step.jf;
            break;
        case BPF_RET:
            return step.k;
        default:
            ck_abort_msg("instruction %zu has the unknown code %#x", next - 1, step.code);
        }
    }
    ck_abort_msg("the program runs past its end");
    return 0;
}

static uint32_t table_verdict(uint32_t arch, uint32_t number, const uint64_t args[ARGUMENTS])
{
    const struct syscall *row = arch == NATIVE_AUDIT_ARCH ? syscall_find(number) : NULL;
    if (!row)
        return SECCOMP_RET_USER_NOTIF;
    if (syscall_is_native(row, args))
        return SECCOMP_RET_ALLOW;
    if (row->flags & ROW_HELD && use_tracer)
        return SECCOMP_RET_TRACE;
    return row->kind == SYSCALL_ABSENT ? SECCOMP_RET_ERRNO | ENOSYS : SECCOMP_RET_USER_NOTIF;
}

/* Check records each assertion that holds, which is too slow for a million calls. */
static uint32_t agreed_verdict(uint32_t arch, uint32_t number, const uint64_t args[ARGUMENTS])
{
    uint32_t got = interpret(arch, number, args), wanted = table_verdict(arch, number, args);
    if (got != wanted)
        ck_abort_msg("arch %#x, call %u(%#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64
                     "): the filter says %#x, and the table %#x",
                     arch, number, args[0], args[1], args[2], args[3], args[4], args[5], got, wanted);
    return got;
}

/* Zeros in the first round, ones in the second, and then random values of every width. */
static void fill(uint64_t args[ARGUMENTS], int round)
{
    for (int i = 0; i < ARGUMENTS; i++) {
        unsigned shift = seeded_random() % 2 ? 0 : seeded_random() % 64;
        args[i] = round == 0 ? 0 : round == 1 ? UINT64_MAX : seeded_random() >> shift;
    }
}

static void satisfy(const struct condition *condition, uint64_t args[ARGUMENTS])
{
    uint64_t *argument = &args[condition->argument];
    if (condition->test == IS_MASKED)
        *argument = (*argument & ~condition->mask) | condition->value;
    else if (condition->test == IS_AT_LEAST && *argument < condition->value)
        *argument = condition->value;
}

static size_t count_cases(const struct syscall *call)
{
    size_t count = 0;
    while (call->native && call->native[count].all[0].test != IS_UNSET)
        count++;
    return count;
}

static void try_flipped_bits(int number, uint64_t args[ARGUMENTS])
{
    for (int bit = 0; bit < 64 * ARGUMENTS; bit++) {
        args[bit / 64] ^= (uint64_t)1 << bit % 64;
        agreed_verdict(NATIVE_AUDIT_ARCH, number, args);
        args[bit / 64] ^= (uint64_t)1 << bit % 64;
    }
}

/* The program compares a half at a time, so each half is put below, at and above the bound's. */
static void try_bounds(int number, const struct condition *condition, uint64_t args[ARGUMENTS])
{
    uint32_t high = condition->value >> 32, low = condition->value;
    const uint32_t highs[] = {0, high - 1, high, high + 1, 1U << 31, UINT32_MAX};
    const uint32_t lows[] = {0, low - 1, low, low + 1, 1U << 31, UINT32_MAX};
    uint64_t kept = args[condition->argument];

    FOR_EACH(upper, highs, ARRAY_LEN(highs)) {
        FOR_EACH(lower, lows, ARRAY_LEN(lows)) {
            args[condition->argument] = (uint64_t)*upper << 32 | *lower;
            agreed_verdict(NATIVE_AUDIT_ARCH, number, args);
        }
    }
    args[condition->argument] = kept;
}

static void try_case(int number, const struct native_case *native, int round)
{
    uint64_t args[ARGUMENTS];
    fill(args, round);
    FOR_EACH(condition, native->all, ARRAY_LEN(native->all))
        satisfy(condition, args);
    ck_assert_uint_eq(agreed_verdict(NATIVE_AUDIT_ARCH, number, args), SECCOMP_RET_ALLOW);
    ck_assert_uint_eq(agreed_verdict(NATIVE_AUDIT_ARCH, number | X32_BIT, args), SECCOMP_RET_USER_NOTIF);
    ck_assert_uint_eq(agreed_verdict(AUDIT_ARCH_I386, number, args), SECCOMP_RET_USER_NOTIF);
    try_flipped_bits(number, args);
    FOR_EACH(condition, native->all, ARRAY_LEN(native->all))
        try_bounds(number, condition, args);
}

TEST_EACH(every_number_gets_the_tables_verdict, tracer_choices)
{
    uint64_t args[ARGUMENTS];
    size_t traced = 0;

    compile(*row);
    for (uint32_t number = 0; number < NUMBERS; number++) {
        for (int round = 0; round < 200; round++) {
            fill(args, round);
            traced += agreed_verdict(NATIVE_AUDIT_ARCH, number, args) == SECCOMP_RET_TRACE;
        }
    }
    ck_assert_int_eq(traced > 0, use_tracer);
}

TEST_EACH(native_cases_and_their_near_misses_get_the_tables_verdict, tracer_choices)
{
    compile(*row);
    FOR_EACH(call, syscall_table, syscall_count)
        FOR_EACH(native, call->native, count_cases(call))
            for (int round = 0; round < 6; round++)
                try_case(call->number, native, round);
}

/* libseccomp shares code between cases and between calls, so a wrong jump would let parts of two add up to one. */
TEST_EACH(conditions_from_different_cases_do_not_add_up, tracer_choices)
{
    uint64_t args[ARGUMENTS];
    size_t allowed = 0, trapped = 0;

    compile(*row);
    FOR_EACH(call, syscall_table, syscall_count) {
        FOR_EACH(donor, syscall_table, call->native ? syscall_count : 0) {
            size_t count = count_cases(donor);
            for (size_t round = 0; round < count * (donor == call ? 400 : 10); round++) {
                fill(args, round % 4);
                for (size_t i = 0; i < ARRAY_LEN(donor->native->all); i++)
                    satisfy(&donor->native[seeded_random() % count].all[i], args);
                ++*(agreed_verdict(NATIVE_AUDIT_ARCH, call->number, args) == SECCOMP_RET_ALLOW ? &allowed : &trapped);
            }
        }
    }
    ck_assert(allowed > 0 && trapped > 0);
}

TEST_EACH(other_abis_and_wild_numbers_go_to_the_supervisor, tracer_choices)
{
    static const struct {
        uint32_t arch, base;
    } abis[] = {
        {NATIVE_AUDIT_ARCH, X32_BIT},
        {NATIVE_AUDIT_ARCH, NUMBERS},
        {NATIVE_AUDIT_ARCH, X32_BIT - NUMBERS},
        {NATIVE_AUDIT_ARCH, 1U << 31},
        {NATIVE_AUDIT_ARCH, UINT32_MAX - NUMBERS + 1},
        {AUDIT_ARCH_I386, 0},
        {AUDIT_ARCH_AARCH64, 0},
    };
    uint64_t args[ARGUMENTS];
    size_t others = 0;

    compile(*row);
    FOR_EACH(abi, abis, ARRAY_LEN(abis)) {
        for (uint32_t i = 0; i < 4 * NUMBERS; i++) {
            fill(args, i / NUMBERS);
            others += agreed_verdict(abi->arch, abi->base + i % NUMBERS, args) != SECCOMP_RET_USER_NOTIF;
        }
    }
    ck_assert_uint_eq(others, 0);
}

/* The tests above would pass if the table and the filter were wrong together. */
static const struct {
    int number;
    uint32_t verdict;
    uint64_t args[ARGUMENTS];
} landmarks[] = {
    {SYS_read, SECCOMP_RET_ALLOW},
    {SYS_openat, SECCOMP_RET_USER_NOTIF},
    {SYS_mount, SECCOMP_RET_USER_NOTIF},
    {SYS_execve, SECCOMP_RET_TRACE},
    {SYS_clone3, SECCOMP_RET_ERRNO | ENOSYS},
    {SYS_munmap, SECCOMP_RET_ALLOW, {GUEST_RESERVED_END}},
    {SYS_munmap, SECCOMP_RET_ALLOW, {1ULL << 32}},
    {SYS_munmap, SECCOMP_RET_USER_NOTIF, {GUEST_RESERVED_END - 1}},
    {SYS_mmap, SECCOMP_RET_ALLOW, {GUEST_RESERVED_START, 1, 0, MAP_PRIVATE}},
    {SYS_mmap, SECCOMP_RET_USER_NOTIF, {GUEST_RESERVED_START, 1, 0, MAP_PRIVATE | MAP_FIXED}},
    {SYS_sendto, SECCOMP_RET_ALLOW},
    {SYS_sendto, SECCOMP_RET_USER_NOTIF, {[4] = 1ULL << 32}},
    {SYS_clone, SECCOMP_RET_ALLOW, {CLONE_VM}},
    {SYS_clone, SECCOMP_RET_USER_NOTIF, {CLONE_VM | CLONE_NEWUSER}},
};

TEST_EACH(well_known_calls_get_their_verdicts, landmarks)
{
    compile(true);
    ck_assert_uint_eq(interpret(NATIVE_AUDIT_ARCH, row->number, row->args), row->verdict);
}
