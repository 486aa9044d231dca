#include "sysemu/journal/journal.h"

#include "sysemu/journal/moves.h"
#include "sysemu/journal/save.h"
#include "sysemu/journal/sharing.h"

void journal_end(struct journal *journal)
{
    pulse_stop(&journal->pulse);
    close_fd(&journal->file);
    close_fd(&journal->dir);
    map_clear(&journal->paths, NULL);
    map_clear(&journal->contents, NULL);
    map_clear(&journal->inodes, free);
}

int journal_before_launch(struct journal *journal)
{
    int result = 0;
    for (int fd = 0; result == 0 && fd <= STDERR_FILENO; fd++) {
        AUTO_TEXT struct text host = {0};
        struct stat status, named;
        if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
            continue;
        sharing_note_own(journal, fd);
        if (read_link(AT_FDCWD, fd_path(fd).string, &host) == 0 && lstat(host.data, &named) == 0 &&
            same_file(&named, &status))
            result = save_host(journal, host.data, -1, fd, STAYS);
    }
    return result;
}

static bool is_on_disk(const struct place *place)
{
    return place->mount && (place->mount->kind == MOUNT_HOST || place->mount->kind == MOUNT_PRIVATE);
}

static bool has_other_names(const struct place *place)
{
    return place->exists && !S_ISDIR(place->status.st_mode) && place->status.st_nlink > 1;
}

int journal_before_change(struct journal *journal, const struct place *place, enum change change)
{
    if (!is_on_disk(place) ||
        (change != CHANGE_MODIFY && !has_other_names(place) && !save_covers(journal, place->host.data)))
        return 0;
    pthread_mutex_lock(&journal->lock);
    if (change != CHANGE_MODIFY && has_other_names(place))
        sharing_note_removal(journal, place);
    int result =
        change == CHANGE_MODIFY ? sharing_before_change(journal, place) : save_place(journal, place, IS_REMOVED);
    pthread_mutex_unlock(&journal->lock);
    return result;
}

int journal_before_link(struct journal *journal, const struct place *place)
{
    pthread_mutex_lock(&journal->lock);
    int result = is_on_disk(place) ? sharing_before_link(journal, place) : 0;
    pthread_mutex_unlock(&journal->lock);
    return result;
}

int journal_before_move(struct journal *journal, const struct place *from, const struct place *to, bool exchange)
{
    pthread_mutex_lock(&journal->lock);
    int result = moves_save(journal, from, to, exchange);
    pthread_mutex_unlock(&journal->lock);
    return result;
}

int journal_spare_name(struct journal *journal, const struct place *place, struct spare_name *name)
{
    pthread_mutex_lock(&journal->lock);
    int result = save_spare_name(journal, place, name);
    pthread_mutex_unlock(&journal->lock);
    return result;
}
