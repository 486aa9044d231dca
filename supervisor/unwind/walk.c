#include "supervisor/unwind/walk.h"

#include <libunwind.h>

#include "arch/arch.h"
#include "supervisor/unwind/symbols.h"
#include "sysemu/base/files.h"

enum { MOST_FRAMES = 128, LARGEST_MAPS = 64 << 20 };

/* libunwind exports this for remote unwinders, but declares it in no header. */
#define search_table UNW_OBJ(dwarf_search_unwind_table)
int search_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table, unw_proc_info_t *info,
                 int needs_unwind_info, void *argument);

struct thread {
    struct memory memory;
    uint64_t registers[ARCH_DWARF_REGISTERS];
};

/* An .eh_frame_hdr as every linker writes it: a sorted table of pairs of 32-bit offsets from the header. */
struct table_header {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
};
enum { UDATA4 = 0x03, SDATA4 = 0x0b, FROM_HEADER = 0x30, PAIR_SIZE = 8 };

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int needs_unwind_info,
                          void *argument)
{
    struct thread *thread = argument;
    struct table_header header;
    struct module module;

    if (!memory_find_module(&thread->memory, ip, &module))
        return -UNW_ENOINFO;
    free(module.name);
    if (!module.frame_table || !memory_read(&thread->memory, module.frame_table, &header, sizeof header) ||
        (header.pointer_encoding & 7) != UDATA4 || header.count_encoding != UDATA4 ||
        header.table_encoding != (FROM_HEADER | SDATA4))
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = module.start,
        .end_ip = module.end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = module.frame_table,
                  .table_data = module.frame_table + sizeof header,
                  .table_len = (unw_word_t)header.count * PAIR_SIZE / sizeof(unw_word_t)},
    };
    return search_table(space, ip, &table, info, needs_unwind_info, argument);
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes, void *argument)
{
    (void)space;
    return !writes && memory_read(&((struct thread *)argument)->memory, address, value, sizeof *value) ? 0
                                                                                                       : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes, void *argument)
{
    (void)space;
    if (writes || number < 0 || number >= ARCH_DWARF_REGISTERS)
        return -UNW_EBADREG;
    *value = ((struct thread *)argument)->registers[number];
    return 0;
}

static void put_nothing(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
    (void)space, (void)info, (void)argument;
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *address, void *argument)
{
    (void)space, (void)argument;
    *address = 0;
    return -UNW_ENOINFO;
}

/* The address is the one after the call, which may be the next function's first. */
static void send_frame(struct thread *thread, uint64_t address)
{
    struct module module;

    if (!memory_find_module(&thread->memory, address - 1, &module)) {
        wire_send(HELPER_FD, WIRE_LIST("frame", "", decimal(address).string), NULL, 0);
        return;
    }
    const struct symbols *symbols = symbols_of(&module);
    wire_send(HELPER_FD,
              WIRE_LIST("frame", *symbols->path ? symbols->path : module.name, decimal(address - module.bias).string,
                        symbols_find(symbols, address - 1 - module.bias)),
              NULL, 0);
    free(module.name);
}

void walk_stack(struct packet *request)
{
    static unw_accessors_t accessors = {find_procedure, put_nothing, no_dynamic_info, access_memory, access_register};
    AUTO_FREE struct thread *thread = allocate(sizeof *thread);
    char *next = (char *)request->fields[1];
    unw_cursor_t cursor;
    unw_word_t address;

    thread->memory.fd = request->fds[0];
    read_all(request->fds[1], LARGEST_MAPS, &thread->memory.maps);
    FOR_EACH(value, thread->registers, ARCH_DWARF_REGISTERS)
        *value = strtoull(next, &next, 16);
    unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
    bool more = space && unw_init_remote(&cursor, space, thread) == 0;
    for (int i = 0; i < MOST_FRAMES && more && unw_get_reg(&cursor, UNW_REG_IP, &address) == 0 && address; i++) {
        send_frame(thread, address);
        more = unw_step(&cursor) > 0;
    }
    unw_destroy_addr_space(space);
    text_free(&thread->memory.maps);
}
