/* Prints the C source of the two compiled filters. Building them takes libseccomp longer than all the rest of a run's
 * start-up, so it is done once, with the executable. */
#include <stdio.h>

#include "filters/filter.h"

static void print_filter(const char *name, bool use_tracer)
{
    struct sock_fprog program;
    struct error error;

    if (filter_compile(&program, use_tracer, &error) < 0)
        die("%s", error.message);
    printf("const struct sock_fprog %s = {%u, (struct sock_filter[]){\n", name, program.len);
    FOR_EACH(step, program.filter, program.len)
        printf("    {%#x, %u, %u, %#x},\n", step->code, step->jt, step->jf, step->k);
    printf("}};\n");
    free(program.filter);
}

int main(void)
{
    printf("#include \"filters/filter.h\"\n");
    print_filter("filter_with_tracer", true);
    print_filter("filter_without_tracer", false);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
