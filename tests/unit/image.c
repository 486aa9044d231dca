#include "sysemu/process/image.h"

#include <elf.h>

#include "tests/unit/unit.h"

#define AUTO_IMAGE __attribute__((cleanup(image_free)))

static int read_bytes(const void *bytes, size_t length, struct image *image)
{
    AUTO_CLOSE int fd = open("image", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ck_assert_int_eq(write_all(fd, bytes, length), 0);
    return image_read(fd, image);
}

static const struct {
    const char *head, *interpreter, *argument;
} scripts[] = {
    {"#!/bin/sh\necho a\n", "/bin/sh"},
    {"#!/bin/sh", "/bin/sh"},
    {"#! \t/bin/sh \t\n", "/bin/sh"},
    {"#!/bin/sh\r\n", "/bin/sh\r"},
    {"#!env \t-S a  b \n", "env", "-S a  b"},
    {"#!\n/bin/sh\n"},
    {"#!  \n"},
    {" #!/bin/sh\n"},
    {"#"},
    {""},
};

TEST_EACH(a_first_line_is_split_as_the_kernel_splits_it, scripts)
{
    AUTO_IMAGE struct image image = {0};
    ck_assert_int_eq(read_bytes(row->head, strlen(row->head), &image), row->interpreter ? 0 : -ENOEXEC);
    ck_assert_int_eq(image.script, row->interpreter != NULL);
    ck_assert_pstr_eq(image.interpreter, row->interpreter);
    ck_assert_pstr_eq(image.argument, row->argument);
}

TEST(a_long_line_loses_the_end_of_its_argument_but_never_of_its_interpreter)
{
    AUTO_FREE char *long_argument = format_string("#!/a %0300d\n", 0), *longest = format_string("#!%0253d\n", 0);
    AUTO_FREE char *too_long = format_string("#!%0254d\n", 0);
    AUTO_IMAGE struct image cut = {0}, whole = {0}, refused = {0};

    ck_assert_int_eq(read_bytes(long_argument, strlen(long_argument), &cut), 0);
    ck_assert_uint_eq(strlen(cut.argument), 255 - strlen("#!/a "));
    ck_assert_int_eq(read_bytes(longest, strlen(longest), &whole), 0);
    ck_assert_uint_eq(strlen(whole.interpreter), 253);
    ck_assert_int_eq(read_bytes(too_long, strlen(too_long), &refused), -ENOEXEC);
}

struct program {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    char loader[8];
};

#define FIELD(name) offsetof(struct program, name), sizeof(((struct program *)0)->name)

/* Each row sets one field of a sound program. */
static const struct {
    size_t offset, size;
    uint64_t value;
    int result;
    const char *loader;
} edits[] = {
    {FIELD(header.e_type), ET_DYN, 0, "/lib/ld"},
    {FIELD(header.e_type), ET_EXEC, 0, "/lib/ld"},
    {FIELD(segments[1].p_type), PT_NOTE, 0, NULL},
    {FIELD(header.e_type), ET_REL, -ENOEXEC},
    {FIELD(header.e_machine), EM_386, -ENOEXEC},
    {FIELD(header.e_phentsize), sizeof(Elf32_Phdr), -ENOEXEC},
    {FIELD(header.e_phnum), 0, -ENOEXEC},
    {FIELD(header.e_phnum), 3, -ENOEXEC},
    {FIELD(header.e_phnum), UINT16_MAX, -ENOEXEC},
    {FIELD(header.e_phoff), UINT64_MAX, -ENOEXEC},
    {FIELD(segments[1].p_filesz), 1, -ENOEXEC},
    {FIELD(segments[1].p_filesz), 7, -ENOEXEC},
    {FIELD(segments[1].p_filesz), UINT64_MAX, -ENOEXEC},
    {FIELD(segments[1].p_offset), 4096, -EIO},
};

TEST_EACH(an_elf_file_gives_its_loader_or_the_kernels_error, edits)
{
    AUTO_IMAGE struct image image = {0};
    struct program program = {
        {ELFMAG, ET_DYN, EM_X86_64, .e_phoff = sizeof(Elf64_Ehdr), .e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 2},
        {{PT_LOAD}, {PT_INTERP, .p_offset = offsetof(struct program, loader), .p_filesz = sizeof program.loader}},
        "/lib/ld",
    };

    memcpy((char *)&program + row->offset, &row->value, row->size);
    ck_assert_int_eq(read_bytes(&program, sizeof program, &image), row->result);
    ck_assert(!image.script);
    if (row->result == 0)
        ck_assert_pstr_eq(image.interpreter, row->loader);
}
