/* Calls that read about a file: stat, statx, statfs, access and readlink. */
#include "harness.h"

#include <sys/statfs.h>

#ifdef SYS_stat
CASE(legacy_stat_access_and_readlink_match_at_forms)
{
    struct stat status = {0};
    char text[16] = "";
    make_sample_tree();
    SHOW(SYS(stat, "link", &status));
    SHOW(status.st_mode);
    SHOW(SYS(lstat, "link", &status));
    SHOW(status.st_mode);
    SHOW(SYS(stat, "dangling", &status));
    SHOW(SYS(lstat, "", &status));
    SHOW(SYS(access, "link", R_OK | W_OK));
    SHOW(SYS(access, "link", X_OK));
    SHOW(SYS(readlink, "link", text, sizeof text));
    SHOW_TEXT(text);
}
#endif

CASE(stat_takes_a_descriptor_with_empty_path)
{
    struct stat status = {0};
    int ends[2];
    make_sample_tree();
    MUST(pipe(ends));
    int file = MUST(open("file", O_RDONLY));
    SHOW(SYS(newfstatat, file, "", &status, 0));
    SHOW(SYS(newfstatat, file, "", &status, AT_EMPTY_PATH));
    SHOW(status.st_size);
    SHOW(SYS(newfstatat, ends[0], "", &status, AT_EMPTY_PATH));
    SHOW(S_ISFIFO(status.st_mode));
    SHOW(SYS(newfstatat, AT_FDCWD, "", &status, AT_EMPTY_PATH));
    SHOW(S_ISDIR(status.st_mode));
    SHOW(SYS(newfstatat, AT_FDCWD, "dir/inner", &status, AT_EMPTY_PATH | AT_NO_AUTOMOUNT));
    SHOW(status.st_size);
    SHOW(SYS(newfstatat, 99, "", &status, AT_EMPTY_PATH));
    SHOW(SYS(newfstatat, AT_FDCWD, "file", &status, 1));
    MUST(unlink("file"));
    SHOW_TEXT(describe_fd(file));
}

/* Linux 6.11 and later accept this, and Rust's standard library probes for statx with null pointers. */
CASE(stat_takes_a_null_path_as_the_kernel_does)
{
    struct stat status;
    struct statx extended;
    int dir = open_directory(".");
    SHOW(SYS(newfstatat, dir, NULL, &status, AT_EMPTY_PATH));
    SHOW(SYS(newfstatat, dir, NULL, &status, 0));
    SHOW(SYS(statx, dir, NULL, AT_EMPTY_PATH, STATX_TYPE, &extended));
    SHOW(SYS(statx, dir, NULL, 0, STATX_TYPE, &extended));
    SHOW(SYS(statx, 0, NULL, 0, STATX_ALL, NULL));
}

CASE(statx_agrees_with_stat)
{
    struct stat status = {0};
    struct statx extended = {0};
    make_sample_tree();
    MUST(stat("file", &status));
    SHOW(SYS(statx, AT_FDCWD, "link", AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &extended));
    SHOW(extended.stx_mask & STATX_BASIC_STATS);
    SHOW(extended.stx_mode);
    SHOW(extended.stx_size);
    SHOW(extended.stx_ino == status.st_ino);
    SHOW(extended.stx_uid == getuid());
    SHOW(extended.stx_mtime.tv_nsec == status.st_mtim.tv_nsec);
    SHOW(SYS(statx, open_directory("dir"), "", AT_EMPTY_PATH, STATX_TYPE, &extended));
    SHOW(S_ISDIR(extended.stx_mode));
    SHOW(SYS(statx, AT_FDCWD, "file", AT_STATX_SYNC_TYPE, STATX_TYPE, &extended));
    SHOW(SYS(statx, AT_FDCWD, "missing", 0, STATX__RESERVED, &extended));
    SHOW(SYS(statx, AT_FDCWD, "missing", 1, STATX_TYPE, &extended));
}

CASE(statfs_agrees_with_fstatfs)
{
    struct statfs named = {0}, opened = {0};
    SHOW(SYS(statfs, ".", &named));
    SHOW(SYS(fstatfs, open(".", O_PATH), &opened));
    SHOW(named.f_type == opened.f_type);
    SHOW(named.f_flags == opened.f_flags);
    SHOW(named.f_namelen);
    SHOW(SYS(statfs, "/proc/self", &named));
    SHOW(named.f_type);
    SHOW(SYS(fstatfs, 99, &opened));
}

CASE(access_checks_mode_and_flags)
{
    make_file("file", "", 0500);
    int file = MUST(open("file", O_PATH));
    SHOW(SYS(faccessat, AT_FDCWD, "file", R_OK | X_OK));
    SHOW(SYS(faccessat, AT_FDCWD, "file", W_OK));
    SHOW(SYS(faccessat, AT_FDCWD, "missing", 8));
    SHOW(SYS(faccessat, AT_FDCWD, "file", F_OK, -1)); /* the older call has no flags to get wrong */
    SHOW(SYS(faccessat2, AT_FDCWD, "file", W_OK, AT_EACCESS));
    SHOW(SYS(faccessat2, AT_FDCWD, "missing", F_OK, 1));
    SHOW(SYS(faccessat2, file, "", X_OK, AT_EMPTY_PATH));
    SHOW(SYS(faccessat2, file, "", W_OK, AT_EMPTY_PATH));
    SHOW(SYS(faccessat2, file, "", F_OK, 0));
}

CASE(readlink_truncates_and_does_not_terminate)
{
    char text[] = "............";
    MUST(symlink("a//b/../", "link"));
    SHOW(SYS(readlinkat, AT_FDCWD, "link", text, 3));
    SHOW_TEXT(text);
    SHOW(SYS(readlinkat, AT_FDCWD, "link", text, 12));
    SHOW_TEXT(text);
    SHOW(SYS(readlinkat, AT_FDCWD, "link", text, INT_MAX));
    SHOW(SYS(readlinkat, AT_FDCWD, "link", text, 0));
    SHOW(SYS(readlinkat, AT_FDCWD, "missing", text, -1));
}
