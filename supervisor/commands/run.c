/* picket run. */
#include "filters/landlock.h"
#include "supervisor/commands/commands.h"
#include "supervisor/commands/options.h"
#include "supervisor/launch.h"
#include "supervisor/recovery/recovery.h"
#include "supervisor/recovery/retention.h"
#include "supervisor/setup/boundary.h"
#include "supervisor/setup/environment.h"
#include "supervisor/setup/identity.h"
#include "supervisor/trap/notify.h"
#include "supervisor/trap/release.h"
#include "supervisor/trap/tracer.h"
#include "sysemu/base/files.h"
#include "sysemu/base/path.h"

struct run {
    struct inheritance inheritance;
    struct user user;
    struct options options;
    struct host host;
    enum trap trap;
    char *workspace;
    struct environment environment;
    struct egress egress;
    struct study study;
    struct audit audit;
    struct boundary boundary;
    struct recovery recovery;
    struct supervisor supervisor;
    struct job job;
};

static void run_free(struct run *run)
{
    supervisor_free(&run->supervisor);
    recovery_free(&run->recovery);
    boundary_free(&run->boundary);
    audit_close(&run->audit);
    study_free(&run->study);
    egress_free(&run->egress);
    environment_free(&run->environment);
    free(run->workspace);
    options_free(&run->options);
    user_free(&run->user);
}

/* The user's own files are read and opened first, since the run may be about to become someone else. */
static int prepare(struct run *run, struct error *error)
{
    const struct options *options = &run->options;
    AUTO_TEXT struct text git_config = {0};
    __attribute__((cleanup(overlays_free))) struct overlays overlays = {0};

    if (!*options->command)
        return FAIL(error, "give a command to run, as in `picket run -- make`");
    if (options->ask)
        return FAIL(error, "this version cannot enforce --ask");
    for (enum key key = KEY_TIMEOUT; key <= KEY_MAX_REQUESTS; key++)
        if (policy_value(&options->policy, key))
            return FAIL(error, "this version cannot enforce %s", policy_setting(&options->policy, key)->origin);
    host_probe(&run->host);
    if (host_choose_trap(&run->host, options->trap, policy_is_on(&options->policy, KEY_PTRACE), &run->trap, error) <
            0 ||
        study_load(&run->study, &options->policy, error) < 0)
        return -1;
    run->workspace = boundary_find_workspace(options->workspace, &run->user, error);
    if (!run->workspace || boundary_check_output(run->user.state, &options->policy, run->workspace, error) < 0 ||
        (options->audit && boundary_check_output(options->audit, &options->policy, run->workspace, error) < 0))
        return -1;
    retention_start(&run->user, &options->policy);
    if (audit_open(&run->audit, &options->policy, run->user.state, options->audit, error) < 0)
        return -1;
    environment_git_config(run->user.home, run->workspace, &git_config);
    struct secrets_request secrets = {&options->policy, run->user.home, run->workspace, run->inheritance.umask};
    if (egress_load(&run->egress, &secrets, error) < 0 || identity_assume(run->workspace, error) < 0 ||
        egress_start(&run->egress, &options->policy, error) < 0)
        return -1;
    run->environment = environment_build(&options->policy, run->user.home, run->workspace, run->audit.id);
    egress_furnish(&run->egress, options->command, &run->environment, &overlays);
    overlays_add(&overlays, DENIALS_PATH);
    environment_set(&run->environment, "PICKET_DENIALS", DENIALS_PATH);
    struct boundary_request request = {&options->policy, &run->user,  run->workspace, run->audit.id,
                                       options->audit,   &git_config, &overlays,      options->scratch};
    if (boundary_build(&run->boundary, &request, error) < 0)
        return -1;
    struct recovery_request wanted = {&options->policy, &run->user, run->audit.id, options->scratch, options->quiet};
    return recovery_prepare(&run->recovery, &run->boundary.sandbox, &wanted, error);
}

static int start(struct run *run, struct error *error)
{
    struct supervisor *supervisor = &run->supervisor;
    struct sandbox *sandbox = &run->boundary.sandbox;
    const char *own[] = {run->boundary.files.parent, run->boundary.shared_memory.parent, run->recovery.directory, NULL};
    AUTO_FREE char *directory = copy_string(path_below(run->workspace, run->user.cwd) ? run->user.cwd : run->workspace);

    shield_follow(&sandbox->shield, &directory);
    job_init(&run->job);
    sandbox->network.gateway = run->egress.control;
    *supervisor = (struct supervisor){sandbox, &run->audit, &run->egress, &run->study, run->trap};
    audit_share_denials(&run->audit, &sandbox->view);
    if (supervisor_init(supervisor, error) < 0 || stacks_start(&run->study.stacks, &sandbox->view, error) < 0 ||
        (sandbox->allow_ptrace && release_start_reaper(&sandbox->members, error) < 0) ||
        queue_opener_start(&sandbox->queue_opener, error) < 0 ||
        landlock_confine_supervisor(&sandbox->view, own, error) < 0 || recovery_start(&run->recovery, error) < 0)
        return -1;
    struct launch request = {run->options.command, run->environment.items, directory, &run->inheritance, &run->host};
    run->job.command = launch(supervisor, &request, error);
    return run->job.command < 0 ? -1 : 0;
}

static int supervise(struct run *run)
{
    const struct options *options = &run->options;
    AUTO_TEXT struct text summary = {0};
    struct servers servers;
    struct error error;

    audit_start(&run->audit, &(struct run_facts){options->command, options->name, run->workspace, &options->policy,
                                                 &run->host, run->trap});
    if (egress_listen(&run->egress, &run->boundary.sandbox.network.resolver, &run->audit, &error) < 0 ||
        servers_start(&servers, &run->supervisor, &error) < 0)
        die("%s", error.message);
    int status = tracer_run(&run->supervisor, &run->job);
    servers_stop(&servers);
    egress_stop(&run->egress);
    audit_end(&run->audit, &run->boundary.sandbox.view, exit_status_of(status));

    job_reclaim_terminal(&run->job);
    if (!options->quiet) {
        summary_print(&run->audit.summary, &run->boundary.sandbox, recovery_advice(&run->recovery), run->audit.path,
                      run->audit.chain.last, &summary);
        write_all(STDERR_FILENO, summary.data, summary.length);
    }
    if (recovery_finish(&run->recovery, &error) < 0) /* after the summary, which may go to a file in the workspace */
        report_error(&error);
    return status;
}

int command_run(char **argv)
{
    static struct run run; /* a thread that outlasts this function waits on a part of it */
    struct error error;

    run.audit = AUDIT_INIT;
    run.study = STUDY_INIT;
    run.egress = EGRESS_INIT;
    run.boundary = BOUNDARY_INIT;
    run.recovery = RECOVERY_INIT;
    launch_prepare(&run.inheritance);
    int result = user_init(&run.user, &error) < 0 ? -1 : options_parse(&run.options, argv, &run.user, &error);
    if (result < 0 || run.options.help || prepare(&run, &error) < 0 || start(&run, &error) < 0) {
        result = result == 0 && run.options.help ? print_result(options_help) : report_error(&error);
        run_free(&run);
        return result;
    }
    int status = supervise(&run);
    run_free(&run);
    job_end_as_command(&run.job, status);
    return exit_status_of(status);
}
