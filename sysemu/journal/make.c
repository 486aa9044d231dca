/* Making a file from a version. */
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#include "sysemu/journal/version.h"

/* It stops early if the source has shrunk. */
static int copy_range(int from, int to, off_t at, off_t end)
{
    while (at < end) {
        long copied = or_errno(copy_file_range(from, &at, to, &(off_t){at}, end - at, 0));
        if (copied == -EXDEV || copied == -EINVAL || copied == -ENOSYS || copied == -EOPNOTSUPP || copied == -EPERM)
            copied = or_errno(lseek(to, at, SEEK_SET) < 0 ? -1 : sendfile(to, from, &at, end - at));
        if (copied <= 0 && copied != -EINTR)
            return copied;
    }
    return 0;
}

static int copy_sparse(int from, int to, off_t size)
{
    for (off_t at = 0; at < size;) {
        off_t data = or_errno(lseek(from, at, SEEK_DATA));
        if (data == -ENXIO)
            break;
        at = data < 0 ? data : or_errno(lseek(from, data, SEEK_HOLE));
        int result = at < 0 ? at : copy_range(from, to, data, smaller(at, size));
        if (result < 0)
            return result;
    }
    return or_errno(ftruncate(to, size));
}

int version_copy_content(const struct version *version, int fd)
{
    const struct stat *status = &version->status;

    if (version->in_memory)
        return write_all(fd, version->bytes.data, version->bytes.length);
    if (version->fd < 0)
        return version->fd;
    if (!status->st_size || ioctl(fd, FICLONE, version->fd) == 0)
        return 0;
    return status->st_blocks * S_BLKSIZE < status->st_size ? copy_sparse(version->fd, fd, status->st_size)
                                                           : copy_range(version->fd, fd, 0, status->st_size);
}

static int set_time(const struct version *version, int dir, const char *name)
{
    const struct timespec times[2] = {{0, UTIME_OMIT}, version->status.st_mtim};
    return or_errno(*name ? utimensat(dir, name, times, AT_SYMLINK_NOFOLLOW) : futimens(dir, times));
}

/* Without privileges a file cannot be given to another user, nor to a group that one is not in. */
static int set_group(const struct version *version, int dir, const char *name)
{
    int result = or_errno(fchownat(dir, name, -1, version->status.st_gid, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
    return result == -EPERM || result == -EINVAL ? 0 : result;
}

/* Another user's setuid program must not become one of this user's. */
static mode_t permissions(const struct version *version)
{
    const struct stat *status = &version->status;
    return status->st_mode & (status->st_uid == geteuid() || S_ISDIR(status->st_mode) ? ALLPERMS : ACCESSPERMS);
}

static int dress(const struct version *version, int fd)
{
    int result = set_group(version, fd, "");
    if (result == 0)
        result = attributes_write(fd, &version->attributes);
    if (result == 0)
        result = or_errno(fchmod(fd, permissions(version)));
    return result < 0 ? result : set_time(version, fd, "");
}

int version_dress_directory(const struct version *version, int location)
{
    int result = or_errno(chmod(fd_path(location).string, permissions(version) | S_IRWXU));
    AUTO_CLOSE int fd = result < 0 ? result : reopen(location, O_RDONLY | O_DIRECTORY);
    return fd < 0 ? fd : dress(version, fd);
}

int version_make(const struct version *version, int dir, const char *name)
{
    mode_t mode = version->status.st_mode;
    AUTO_CLOSE int fd = -1;

    int result = or_errno(S_ISREG(mode)   ? fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                          : S_ISLNK(mode) ? symlinkat(text_string(&version->bytes), dir, name)
                                          : mknodat(dir, name, mode, version->status.st_rdev));
    if (result < 0)
        return result;
    result = fd >= 0 ? version_copy_content(version, fd) : set_group(version, dir, name);
    if (result == 0)
        result = fd >= 0 ? dress(version, fd) : set_time(version, dir, name);
    if (result < 0)
        unlinkat(dir, name, 0);
    return result;
}
