/* The working directory, listings and inotify. */
#include "harness.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <sys/inotify.h>

CASE(getcwd_checks_its_buffer)
{
    char path[PATH_MAX];
    long size = strlen(case_directory) + 1;
    SHOW(SYS(getcwd, path, sizeof path) == size);
    SHOW(SYS(getcwd, path, size) == size);
    SHOW(SYS(getcwd, path, size - 1));
    SHOW(SYS(getcwd, path, 0));
    SHOW(SYS(getcwd, NULL, sizeof path));
}

CASE(working_directory_follows_renames)
{
    make_sample_tree();
    int top = open_directory(".");
    SHOW(chdir("dirlink"));
    SHOW(rename(absolute("dir"), absolute("moved (deleted)")));
    SHOW_TEXT(working_directory());
    SHOW(chdir(".."));
    SHOW_TEXT(working_directory());
    SHOW_TEXT(content_of("inner"));
    SHOW(fchdir(open("inner", O_RDONLY)));
    SHOW(fchdir(99));
    SHOW(fchdir(AT_FDCWD));
    SHOW(fchdir(top));
    SHOW_TEXT(working_directory());
}

CASE(deleted_working_directory_is_empty_but_has_a_parent)
{
    make_sample_tree();
    MUST(chdir("dir/sub"));
    SHOW(rmdir("../sub"));
    SHOW_TEXT(working_directory());
    SHOW_TEXT(link_target("/proc/self/cwd"));
    SHOW_TEXT(describe("."));
    SHOW_TEXT(tree("."));
    SHOW(open("new", O_CREAT, 0600));
    SHOW(mkdir(absolute("dir/sub"), 0755));
    SHOW(mkdir("new", 0755));
    SHOW_TEXT(content_of("../inner"));
    SHOW(chdir("."));
    SHOW(chdir(".."));
    SHOW_TEXT(working_directory());
}

CASE(working_directory_may_be_deeper_than_path_max)
{
    enum { DEPTH = 24 };
    const char *name = repeated("d", 200);
    for (int level = 0; level < DEPTH; level++) {
        MUST(mkdir(name, 0755));
        MUST(chdir(name));
    }
    SHOW_TEXT(working_directory());
    SHOW_TEXT(link_target("/proc/self/cwd"));
    int file = SHOW(open("file", O_CREAT | O_RDWR, 0644));
    SHOW(fchmod(file, 0600));
    SHOW(renameat(open_directory("."), "file", AT_FDCWD, "moved"));
    SHOW_TEXT(tree("."));
    SHOW(unlink("moved"));
    int removed = 0;
    while (removed < DEPTH && chdir("..") == 0 && rmdir(name) == 0)
        removed++;
    SHOW(removed);
    SHOW_TEXT(working_directory());
}

static void enter_dir(void)
{
    SHOW(chdir("dir"));
    SHOW_TEXT(working_directory());
}

static void *enter_dir_in_thread(void *alone)
{
    if (alone)
        SHOW(unshare(CLONE_FS));
    enter_dir();
    return NULL;
}

static void run_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, run, argument) ? -1 : 0);
    pthread_join(thread, NULL);
}

CASE(working_directory_is_shared_by_threads_not_children)
{
    make_sample_tree();
    SHOW_TEXT(run_in_child(enter_dir));
    SHOW_TEXT(content_of("inner"));
    run_thread(enter_dir_in_thread, NULL);
    SHOW_TEXT(content_of("inner"));
}

CASE(thread_may_unshare_its_working_directory)
{
    make_sample_tree();
    run_thread(enter_dir_in_thread, "alone");
    SHOW_TEXT(working_directory());
    SHOW_TEXT(content_of("inner"));
}

enum { MANY = 300 };

static void make_many_files(void)
{
    for (int i = 0; i < MANY; i++)
        make_file(format("%03d", i), "", 0644);
}

/* Reads once, and returns the number of entries. Their order depends on the file system, so cases only count. */
static long read_entries(int dir, size_t size)
{
    _Alignas(struct dirent64) char buffer[32768];
    long filled = SYS(getdents64, dir, buffer, size), count = 0;
    for (long at = 0; at < filled; at += ((struct dirent64 *)(buffer + at))->d_reclen)
        count++;
    return filled < 0 ? -1 : count;
}

static long count_remaining(int dir, size_t size)
{
    long total = 0, count;
    while ((count = read_entries(dir, size)) > 0)
        total += count;
    return count < 0 ? -1 : total;
}

CASE(listing_works_with_any_buffer_that_holds_an_entry)
{
    make_many_files();
    int dir = open_directory(".");
    SHOW(read_entries(dir, 0));
    SHOW(read_entries(dir, 23));
    SHOW(read_entries(dir, 24));
    SHOW(count_remaining(dir, 24));
    SHOW(read_entries(dir, 24));
    SHOW(count_remaining(open_directory("."), 100));
    SHOW(count_remaining(open_directory("."), 32768));
    SHOW(read_entries(open("000", O_RDONLY), 100));
    SHOW(read_entries(99, 100));
    SHOW(read_entries(AT_FDCWD, 100));
}

CASE(listing_position_is_shared_by_duplicates)
{
    make_many_files();
    int dir = open_directory("."), twin = MUST(dup(dir));
    SHOW(read_entries(dir, 240));
    SHOW(read_entries(twin, 240));
    SHOW(count_remaining(open_directory("."), 4096));
    SHOW(count_remaining(dir, 4096));
    SHOW(lseek(twin, 0, SEEK_SET));
    SHOW(count_remaining(dir, 4096));
}

static const char *next_name(DIR *stream)
{
    struct dirent *entry = readdir(stream);
    return format("%s", entry ? entry->d_name : "");
}

static DIR *open_listing(void)
{
    DIR *stream = opendir(".");
    if (!stream)
        _exit(1);
    return stream;
}

CASE(listing_can_be_sought_and_rewound)
{
    make_many_files();
    DIR *stream = open_listing();
    int count = 0;
    for (int i = 0; i < 100; i++)
        count += *next_name(stream) != 0;
    SHOW(count);
    long position = telldir(stream);
    const char *expected = next_name(stream);
    while (*next_name(stream))
        count++;
    SHOW(count);
    seekdir(stream, position);
    SHOW(strcmp(next_name(stream), expected) == 0);
    SHOW(mkdir("late", 0755));
    rewinddir(stream);
    SHOW(count_remaining(dirfd(stream), 4096));
    closedir(stream);
}

CASE(deleting_while_listing_skips_nothing)
{
    MUST(mkdir("dir", 0755));
    MUST(chdir("dir"));
    make_many_files();
    int dir = open_directory("."), removed = 0, failed = 0;
    struct dirent64 entry;
    while (SYS(getdents64, dir, &entry, 24) > 0)
        if (entry.d_name[0] != '.')
            ++*(unlinkat(dir, entry.d_name, 0) == 0 ? &removed : &failed);
    SHOW(removed);
    SHOW(failed);
    SHOW(rmdir(absolute("dir")));
    SHOW(lseek(dir, 0, SEEK_SET));
    SHOW(read_entries(dir, 4096));
}

CASE(listing_gives_types_and_inodes)
{
    make_sample_tree();
    MUST(mkfifo("fifo", 0600));
    struct dirent **entries;
    int count = MUST(scandir(".", &entries, NULL, alphasort));
    for (int i = 0; i < count; i++) {
        struct stat status;
        MUST(lstat(entries[i]->d_name, &status));
        SHOW_TEXT(format("%s %d %d", entries[i]->d_name, entries[i]->d_type, entries[i]->d_ino == status.st_ino));
    }
}

#ifdef SYS_getdents
CASE(legacy_listing_puts_the_type_last)
{
    struct {
        unsigned long inode, offset;
        unsigned short length;
        char name[6];
    } entry;
    make_file("abc", "", 0644);
    int dir = open_directory("."), dots = 0;
    SHOW(SYS(getdents, dir, &entry, 8));
    while (SYS(getdents, dir, &entry, sizeof entry) > 0) {
        if (entry.name[0] == '.') {
            dots++;
            continue;
        }
        SHOW_TEXT(entry.name);
        SHOW(entry.length);
        SHOW(entry.name[5]);
    }
    SHOW(dots);
}
#endif

static const char *events_of(int watcher)
{
    _Alignas(struct inotify_event) char buffer[4096];
    long filled = read(watcher, buffer, sizeof buffer);
    const char *text = "";
    for (long at = 0; at < filled;) {
        const struct inotify_event *event = (const struct inotify_event *)(buffer + at);
        text = format("%s(%d %#x %s)", text, event->wd, event->mask, event->len ? event->name : "");
        at += sizeof *event + event->len;
    }
    return filled < 0 ? NULL : text;
}

CASE(inotify_reports_changes)
{
    int watcher = SHOW(inotify_init1(IN_NONBLOCK));
    SHOW(inotify_add_watch(watcher, ".", IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE));
    make_file("a", "hello", 0644);
    SHOW_TEXT(events_of(watcher));
    MUST(chmod("a", 0600));
    MUST(truncate("a", 1));
    MUST(rename("a", "b"));
    MUST(unlink("b"));
    SHOW_TEXT(events_of(watcher));
    SHOW(inotify_rm_watch(watcher, 1));
    SHOW_TEXT(events_of(watcher));
}

CASE(inotify_sees_no_trace_of_resolution)
{
    make_sample_tree();
    int watcher = MUST(inotify_init1(IN_NONBLOCK));
    SHOW(inotify_add_watch(watcher, "dir", IN_ALL_EVENTS));
    SHOW_TEXT(describe("dir/inner"));
    SHOW(access("dir/sub/missing", F_OK));
    SHOW_TEXT(events_of(watcher));
    SHOW(close(open("dir/inner", O_RDONLY)));
    SHOW_TEXT(events_of(watcher));
}

CASE(inotify_watches_obey_their_flags)
{
    make_sample_tree();
    int watcher = MUST(inotify_init1(0));
    SHOW(inotify_add_watch(watcher, "file", IN_ATTRIB));
    SHOW(inotify_add_watch(watcher, "link", IN_ATTRIB));
    SHOW(inotify_add_watch(watcher, "link", IN_ATTRIB | IN_DONT_FOLLOW));
    SHOW(inotify_add_watch(watcher, "dir", IN_ATTRIB | IN_DONT_FOLLOW | IN_ONLYDIR));
    SHOW(inotify_add_watch(watcher, "file", IN_ATTRIB | IN_ONLYDIR));
    SHOW(inotify_add_watch(watcher, "file", IN_ATTRIB | IN_MASK_CREATE));
    SHOW(inotify_add_watch(watcher, "file", 0));
    SHOW(inotify_add_watch(99, "file", IN_ATTRIB));
    SHOW(inotify_add_watch(open_directory("."), "file", IN_ATTRIB));
}
