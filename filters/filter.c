#include "filters/filter.h"

#include <seccomp.h>
#include <sys/mman.h>

#include "sysemu/base/files.h"
#include "sysemu/table.h"

enum { BINARY_SEARCH = 2, NOTIFY_API_LEVEL = 5 };

static int allow_case(scmp_filter_ctx filter, int number, const struct native_case *native)
{
    struct scmp_arg_cmp comparisons[ARRAY_LEN(native->all)];
    unsigned count = 0;

    for (; count < ARRAY_LEN(native->all) && native->all[count].test != IS_UNSET; count++) {
        const struct condition *condition = &native->all[count];
        comparisons[count] = condition->test == IS_MASKED
                                 ? SCMP_CMP(condition->argument, SCMP_CMP_MASKED_EQ, condition->mask, condition->value)
                                 : SCMP_CMP(condition->argument, SCMP_CMP_GE, condition->value);
    }
    return seccomp_rule_add_exact_array(filter, SCMP_ACT_ALLOW, number, count, comparisons);
}

static int add_row(scmp_filter_ctx filter, const struct syscall *row, bool use_tracer)
{
    if (row->kind == SYSCALL_NATIVE)
        return seccomp_rule_add_exact(filter, SCMP_ACT_ALLOW, row->number, 0);
    if (row->kind == SYSCALL_ABSENT)
        return seccomp_rule_add_exact(filter, SCMP_ACT_ERRNO(ENOSYS), row->number, 0);
    if (row->flags & ROW_HELD && use_tracer)
        return seccomp_rule_add_exact(filter, SCMP_ACT_TRACE(0), row->number, 0);
    int result = 0;
    for (const struct native_case *native = row->native; result == 0 && native && native->all[0].test != IS_UNSET;
         native++)
        result = allow_case(filter, row->number, native);
    return result;
}

static int export(scmp_filter_ctx filter, struct sock_fprog *program)
{
    AUTO_TEXT struct text code = {0};
    AUTO_CLOSE int fd = or_errno(memfd_create("filter", MFD_CLOEXEC));
    int result = fd < 0 ? fd : seccomp_export_bpf(filter, fd);
    if (result == 0)
        result = or_errno(lseek(fd, 0, SEEK_SET));
    if (result == 0)
        result = read_all(fd, BPF_MAXINSNS * sizeof *program->filter, &code);
    program->len = code.length / sizeof *program->filter;
    program->filter = (struct sock_filter *)text_take(&code);
    return result;
}

int filter_compile(struct sock_fprog *program, bool use_tracer, struct error *error)
{
    seccomp_api_set(NOTIFY_API_LEVEL); /* it is the host that runs the filter that counts, not this one */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_NOTIFY);
    if (!filter)
        return FAIL(error, "libseccomp cannot make a filter with notifications");

    int result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
    if (result == 0)
        result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_SEARCH);
    FOR_EACH(row, syscall_table, result == 0 ? syscall_count : 0)
        result = add_row(filter, row, use_tracer);
    if (result == 0)
        result = export(filter, program);
    seccomp_release(filter);
    return result < 0 ? FAIL(error, "cannot build the seccomp filter: %s", strerror(-result)) : 0;
}
