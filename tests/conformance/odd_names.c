/* Path resolution: every call that takes a path, on the same awkward names. */
#include "harness.h"

#include <linux/openat2.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/un.h>

/* The type of the file that a name leads to, in the numbers of d_type. */
static long type_of(const char *name, int flags)
{
    struct stat status;
    return SYS(newfstatat, AT_FDCWD, name, &status, flags) < 0 ? -1 : (long)(status.st_mode >> 12);
}

/* Goes back afterwards, so that the tree is compared from the same place. */
static long visit(const char *name)
{
    int origin = open_directory(".");
    if (SYS(chdir, name) < 0)
        return -1;
    SHOW_TEXT(working_directory());
    return fchdir(origin);
}

static long on_socket(long call, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "./%s", name);
    return syscall(call, MUST(socket(AF_UNIX, SOCK_STREAM, 0)), &address, sizeof address);
}

CASE(odd_names_open_for_reading)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_RDONLY));
}

CASE(odd_names_open_truncating)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_WRONLY | O_TRUNC));
}

CASE(odd_names_open_creating)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_WRONLY | O_CREAT, 0600));
}

CASE(odd_names_open_creating_read_only)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_RDONLY | O_CREAT, 0600));
}

CASE(odd_names_open_exclusive)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_WRONLY | O_CREAT | O_EXCL, 0600));
}

CASE(odd_names_open_nofollow)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_RDONLY | O_NOFOLLOW));
}

CASE(odd_names_open_creating_nofollow)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_WRONLY | O_CREAT | O_NOFOLLOW, 0600));
}

CASE(odd_names_open_directory)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_DIRECTORY));
}

CASE(odd_names_open_directory_nofollow)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_DIRECTORY | O_NOFOLLOW));
}

CASE(odd_names_open_path)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_PATH));
}

CASE(odd_names_open_path_nofollow)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_PATH | O_NOFOLLOW));
}

CASE(odd_names_open_tmpfile)
{
    SHOW_ODD_NAMES(SYS(openat, AT_FDCWD, name, O_TMPFILE | O_RDWR, 0600));
}

CASE(odd_names_openat2_no_symlinks)
{
    SHOW_ODD_NAMES(open2(AT_FDCWD, name, O_RDONLY, RESOLVE_NO_SYMLINKS));
}

CASE(odd_names_openat2_beneath)
{
    SHOW_ODD_NAMES(open2(AT_FDCWD, name, O_RDONLY, RESOLVE_BENEATH));
}

CASE(odd_names_stat)
{
    SHOW_ODD_NAMES(type_of(name, 0));
}

CASE(odd_names_stat_nofollow)
{
    SHOW_ODD_NAMES(type_of(name, AT_SYMLINK_NOFOLLOW));
}

CASE(odd_names_statx)
{
    SHOW_ODD_NAMES(SYS(statx, AT_FDCWD, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &(struct statx){0}));
}

CASE(odd_names_statfs)
{
    SHOW_ODD_NAMES(SYS(statfs, name, &(struct statfs){0}));
}

CASE(odd_names_access)
{
    SHOW_ODD_NAMES(SYS(faccessat, AT_FDCWD, name, X_OK));
}

CASE(odd_names_access_nofollow)
{
    SHOW_ODD_NAMES(SYS(faccessat2, AT_FDCWD, name, X_OK, AT_SYMLINK_NOFOLLOW));
}

CASE(odd_names_readlink)
{
    SHOW_ODD_NAMES(SYS(readlinkat, AT_FDCWD, name, (char[64]){0}, 64));
}

CASE(odd_names_mkdir)
{
    SHOW_ODD_NAMES(SYS(mkdirat, AT_FDCWD, name, 0700));
}

CASE(odd_names_mknod)
{
    SHOW_ODD_NAMES(SYS(mknodat, AT_FDCWD, name, S_IFIFO | 0600, 0));
}

CASE(odd_names_unlink)
{
    SHOW_ODD_NAMES(SYS(unlinkat, AT_FDCWD, name, 0));
}

CASE(odd_names_rmdir)
{
    SHOW_ODD_NAMES(SYS(unlinkat, AT_FDCWD, name, AT_REMOVEDIR));
}

CASE(odd_names_rename_from)
{
    SHOW_ODD_NAMES(SYS(renameat2, AT_FDCWD, name, AT_FDCWD, "moved", 0));
}

CASE(odd_names_rename_file_to)
{
    SHOW_ODD_NAMES(SYS(renameat2, AT_FDCWD, "dir/inner", AT_FDCWD, name, 0));
}

CASE(odd_names_rename_directory_to)
{
    SHOW_ODD_NAMES(SYS(renameat2, AT_FDCWD, "dir/sub", AT_FDCWD, name, 0));
}

CASE(odd_names_rename_noreplace)
{
    SHOW_ODD_NAMES(SYS(renameat2, AT_FDCWD, "file", AT_FDCWD, name, RENAME_NOREPLACE));
}

CASE(odd_names_rename_exchange)
{
    SHOW_ODD_NAMES(SYS(renameat2, AT_FDCWD, "file", AT_FDCWD, name, RENAME_EXCHANGE));
}

CASE(odd_names_link_from)
{
    SHOW_ODD_NAMES(SYS(linkat, AT_FDCWD, name, AT_FDCWD, "linked", 0));
}

CASE(odd_names_link_from_following)
{
    SHOW_ODD_NAMES(SYS(linkat, AT_FDCWD, name, AT_FDCWD, "linked", AT_SYMLINK_FOLLOW));
}

CASE(odd_names_link_to)
{
    SHOW_ODD_NAMES(SYS(linkat, AT_FDCWD, "file", AT_FDCWD, name, 0));
}

CASE(odd_names_symlink)
{
    SHOW_ODD_NAMES(SYS(symlinkat, "target", AT_FDCWD, name));
}

CASE(odd_names_chmod)
{
    SHOW_ODD_NAMES(SYS(fchmodat, AT_FDCWD, name, 0700));
}

CASE(odd_names_chmod_nofollow)
{
    SHOW_ODD_NAMES(SYS(fchmodat2, AT_FDCWD, name, 0700, AT_SYMLINK_NOFOLLOW));
}

CASE(odd_names_chown)
{
    SHOW_ODD_NAMES(SYS(fchownat, AT_FDCWD, name, -1, -1, 0));
}

CASE(odd_names_chown_nofollow)
{
    SHOW_ODD_NAMES(SYS(fchownat, AT_FDCWD, name, -1, -1, AT_SYMLINK_NOFOLLOW));
}

CASE(odd_names_utimensat)
{
    SHOW_ODD_NAMES(SYS(utimensat, AT_FDCWD, name, NULL, 0));
}

CASE(odd_names_utimensat_nofollow)
{
    SHOW_ODD_NAMES(SYS(utimensat, AT_FDCWD, name, NULL, AT_SYMLINK_NOFOLLOW));
}

CASE(odd_names_truncate)
{
    SHOW_ODD_NAMES(SYS(truncate, name, 1));
}

CASE(odd_names_setxattr)
{
    SHOW_ODD_NAMES(SYS(setxattr, name, "user.a", "v", 1, 0));
}

CASE(odd_names_setxattr_nofollow)
{
    SHOW_ODD_NAMES(SYS(lsetxattr, name, "user.a", "v", 1, 0));
}

CASE(odd_names_inotify)
{
    SHOW_ODD_NAMES(SYS(inotify_add_watch, MUST(inotify_init()), name, IN_ATTRIB));
}

CASE(odd_names_chdir)
{
    SHOW_ODD_NAMES(visit(name));
}

CASE(odd_names_exec)
{
    SHOW_ODD_NAMES(SYS(execve, name, &(char *){NULL}, NULL));
}

CASE(odd_names_bind)
{
    SHOW_ODD_NAMES(on_socket(SYS_bind, name));
}

CASE(odd_names_connect)
{
    SHOW_ODD_NAMES(on_socket(SYS_connect, name));
}
