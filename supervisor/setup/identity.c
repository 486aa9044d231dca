#include "supervisor/setup/identity.h"

#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static int become(const struct stat *owner)
{
    const struct passwd *account = getpwuid(owner->st_uid);
    gid_t group = account ? account->pw_gid : owner->st_gid;
    AUTO_FREE char *name = account ? copy_string(account->pw_name) : format_string("%u", owner->st_uid);

    if ((account ? initgroups(name, group) : setgroups(0, NULL)) < 0 || setresgid(group, group, group) < 0 ||
        setresuid(owner->st_uid, owner->st_uid, owner->st_uid) < 0)
        return -1;
    return setenv("USER", name, 1) < 0 ? -1 : setenv("LOGNAME", name, 1);
}

int identity_assume(const char *workspace, struct error *error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    struct stat owner;

    if (getuid() != geteuid() || getgid() != getegid())
        return FAIL(error, "Picket must not be installed setuid or setgid");
    /* Emptying the bounding set takes a capability. Without one, no_new_privs alone keeps an exec from regaining any.
     */
    bool root = geteuid() == 0;
    for (int capability = 0; root && prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;)
        capability++;
    if (root && (stat(workspace, &owner) < 0 || (owner.st_uid != 0 && become(&owner) < 0)))
        return FAIL(error, "cannot take the identity of the owner of %s: %s", workspace, strerror(errno));
    /* A change of identity clears "dumpable", and the first guest could then not be traced. */
    if (syscall(SYS_capset, &header, none) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) < 0)
        return FAIL(error, "cannot give up privileges: %s", strerror(errno));
    if (access(workspace, R_OK | X_OK) < 0)
        return FAIL(error, "uid %u cannot enter the workspace %s: %s", getuid(), workspace, strerror(errno));
    return 0;
}
