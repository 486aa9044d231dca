/* Calls that add, remove and move directory entries. */
#include "harness.h"

#include <sys/sysmacros.h>

#ifdef SYS_mkdir
CASE(legacy_entry_calls_match_at_forms)
{
    SHOW(SYS(mkdir, "dir", 0777));
    SHOW(SYS(mknod, "dir/fifo", S_IFIFO | 0666, 0));
    SHOW(SYS(symlink, "dir/fifo", "link"));
    SHOW(SYS(link, "link", "second"));
    SHOW(SYS(rename, "dir/fifo", "fifo"));
    SHOW_TEXT(tree("."));
    SHOW(SYS(unlink, "dir"));
    SHOW(SYS(rmdir, "fifo"));
    SHOW(SYS(unlink, "link"));
    SHOW(SYS(rmdir, "dir"));
    SHOW(SYS(renameat, AT_FDCWD, "fifo", AT_FDCWD, "second", -1)); /* has no flags to get wrong */
    SHOW_TEXT(tree("."));
}
#endif

CASE(entry_calls_start_at_their_descriptors)
{
    make_sample_tree();
    int dir = open_directory("dir"), sub = MUST(open("dir/sub", O_PATH));
    SHOW(SYS(mkdirat, dir, "a", 01777));
    SHOW(SYS(mknodat, sub, "b", S_IFIFO | 0600, 0));
    SHOW(SYS(symlinkat, "b", sub, "c"));
    SHOW(SYS(linkat, dir, "inner", sub, "d", 0));
    SHOW(SYS(renameat2, sub, "b", dir, "a/e", 0));
    SHOW(SYS(unlinkat, sub, "../inner", 0));
    SHOW(SYS(renameat2, sub, "c", 99, "f", 0));
    SHOW_TEXT(tree("dir"));
}

CASE(entry_calls_check_flags_first)
{
    SHOW(SYS(unlinkat, AT_FDCWD, "missing/a", 1));
    SHOW(SYS(linkat, AT_FDCWD, "missing/a", AT_FDCWD, "b", AT_SYMLINK_NOFOLLOW));
    SHOW(SYS(renameat2, AT_FDCWD, "missing/a", AT_FDCWD, "b", 1 << 10));
    SHOW(SYS(renameat2, AT_FDCWD, "missing/a", AT_FDCWD, "b", RENAME_EXCHANGE | RENAME_NOREPLACE));
    SHOW(SYS(mknodat, AT_FDCWD, "missing/a", S_IFLNK | 0600, 0));
    SHOW(SYS(symlinkat, "", AT_FDCWD, "a"));
}

CASE(mknod_makes_anything_but_devices)
{
    SHOW(SYS(mknodat, AT_FDCWD, "plain", 0666, 0));
    SHOW(SYS(mknodat, AT_FDCWD, "regular", S_IFREG | 0600, 0));
    SHOW(SYS(mknodat, AT_FDCWD, "socket", S_IFSOCK | 0600, 0));
    SHOW(SYS(mknodat, AT_FDCWD, "dir", S_IFDIR | 0700, 0));
    SHOW(SYS(mknodat, AT_FDCWD, "null", S_IFCHR | 0600, makedev(1, 3)));
    SHOW(SYS(mknodat, AT_FDCWD, "plain", S_IFCHR | 0600, makedev(1, 3)));
    SHOW(open("socket", O_RDONLY));
    SHOW_TEXT(tree("."));
}

CASE(rename_keeps_the_tree_a_tree)
{
    make_sample_tree();
    MUST(mkdir("empty", 0755));
    MUST(link("file", "twin"));
    SHOW(rename("dir", "dir/sub/below"));
    SHOW(rename("dir", "dirlink/below"));
    SHOW(rename("dir/sub", "dir"));
    SHOW(rename("empty", "dir"));
    SHOW(rename("dir", "dir"));
    SHOW(rename("file", "twin"));
    SHOW(rename("dir", "empty"));
    SHOW(SYS(renameat2, AT_FDCWD, "empty", AT_FDCWD, "empty/sub", RENAME_EXCHANGE));
    SHOW(SYS(renameat2, AT_FDCWD, "empty", AT_FDCWD, "link", RENAME_EXCHANGE));
    SHOW_TEXT(tree("."));
}

CASE(paths_follow_a_replaced_directory_at_once)
{
    make_sample_tree();
    SHOW_TEXT(content_of("dir/inner"));
    MUST(rename("dir", "old"));
    SHOW_TEXT(content_of("dir/inner"));
    MUST(mkdir("dir", 0755));
    make_file("dir/inner", "new", 0644);
    SHOW_TEXT(content_of("dir/inner"));
    MUST(unlink("dir/inner"));
    MUST(rmdir("dir"));
    SHOW_TEXT(content_of("dir/inner"));
    MUST(symlink("old", "dir"));
    SHOW_TEXT(content_of("dir/inner"));
}

CASE(link_takes_a_descriptor_through_proc)
{
    make_file("file", "hello", 0644);
    int file = MUST(open("file", O_RDONLY));
    SHOW(linkat(AT_FDCWD, fd_path(file), AT_FDCWD, "a", AT_SYMLINK_FOLLOW));
    SHOW(linkat(AT_FDCWD, fd_path(file), AT_FDCWD, "b", 0));
    SHOW_TEXT(tree("."));
    SHOW(unlink("a"));
    SHOW(unlink("file"));
    SHOW(linkat(AT_FDCWD, fd_path(file), AT_FDCWD, "c", AT_SYMLINK_FOLLOW));
}

/* Since Linux 6.10 this needs no capability, if the caller's own credentials opened the descriptor. */
CASE(link_takes_a_descriptor_with_empty_path)
{
    make_file("file", "hello", 0644);
    SHOW(linkat(open("file", O_RDONLY), "", AT_FDCWD, "a", AT_EMPTY_PATH));
    SHOW(linkat(open(".", O_TMPFILE | O_RDWR, 0600), "", AT_FDCWD, "b", AT_EMPTY_PATH));
    SHOW(linkat(open_directory("."), "", AT_FDCWD, "c", AT_EMPTY_PATH));
    SHOW(linkat(99, "", AT_FDCWD, "d", AT_EMPTY_PATH));
    SHOW_TEXT(tree("."));
}
