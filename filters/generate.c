/* Prints the C source of the compiled filters. Building them takes libseccomp longer than all the rest of a run's
 * start-up, so it is done once, with the executable. */
#include <stdio.h>

#include "filters/filter.h"

static void print_filter(enum trap trap)
{
    struct sock_fprog program;
    struct error error;

    if (filter_compile(&program, trap, &error) < 0)
        die("%s", error.message);
    printf("{%u, (struct sock_filter[]){\n", program.len);
    FOR_EACH(step, program.filter, program.len)
        printf("    {%#x, %u, %u, %#x},\n", step->code, step->jt, step->jf, step->k);
    printf("}},\n");
    free(program.filter);
}

int main(void)
{
    printf("#include \"filters/filter.h\"\n");
    printf("const struct sock_fprog compiled_filters[] = {\n");
    for (enum trap trap = 0; trap < TRAP_COUNT; trap++)
        print_filter(trap);
    printf("};\n");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
