#include "sysemu/journal/journal.h"

#include "sysemu/journal/moves.h"
#include "sysemu/journal/save.h"
#include "sysemu/journal/sharing.h"
#include "sysemu/journal/turn.h"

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

    turn_begin(journal, NULL);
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
    turn_end(journal);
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

/* By another name, a file of the workspace can be changed from outside it. */
static bool concerns(const struct journal *journal, const struct place *place)
{
    return has_other_names(place) || save_covers(journal, place->host.data);
}

int journal_before_change(struct journal *journal, const struct place *place, enum change change)
{
    bool concerned = is_on_disk(place) && concerns(journal, place);

    if (!concerned && (change != CHANGE_MODIFY || !is_on_disk(place)))
        return 0;
    turn_begin(journal, place);
    if (change != CHANGE_MODIFY && has_other_names(place))
        sharing_note_removal(journal, place);
    int result = concerned ? lull_end(journal) : 0;
    if (result == 0)
        result =
            change == CHANGE_MODIFY ? sharing_before_change(journal, place) : save_place(journal, place, IS_REMOVED);
    turn_end(journal);
    return result;
}

int journal_before_link(struct journal *journal, const struct place *place)
{
    if (!is_on_disk(place))
        return 0;
    turn_begin(journal, place);
    int result = concerns(journal, place) ? lull_end(journal) : 0;
    if (result == 0)
        result = sharing_before_link(journal, place);
    turn_end(journal);
    return result;
}

int journal_before_move(struct journal *journal, const struct place *from, const struct place *to, bool exchange)
{
    if (!concerns(journal, from) && !concerns(journal, to))
        return 0;
    turn_begin(journal, NULL);
    int result = lull_end(journal);
    if (result == 0)
        result = moves_save(journal, from, to, exchange);
    turn_end(journal);
    return result;
}

int journal_spare_name(struct journal *journal, const struct place *place, struct spare_name *name)
{
    turn_begin(journal, NULL);
    int result = save_spare_name(journal, place, name);
    turn_end(journal);
    return result;
}
