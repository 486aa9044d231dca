#include "sysemu/journal/turn.h"

#include "sysemu/base/files.h"

enum { QUICK_COPY_LIMIT = 256 << 10 };

static bool is_being_copied(const struct journal *journal, const struct place *place)
{
    for (const struct pause *pause = journal->pauses; pause; pause = pause->next)
        if (place->exists && same_file(pause->file, &place->status))
            return true;
    return false;
}

void turn_begin(struct journal *journal, const struct place *place)
{
    pthread_mutex_lock(&journal->lock);
    while (place && is_being_copied(journal, place))
        pthread_cond_wait(&journal->resumed, &journal->lock);
}

void turn_end(struct journal *journal)
{
    pthread_mutex_unlock(&journal->lock);
}

void turn_pause(struct journal *journal, struct pause *pause, const struct stat *file)
{
    *pause = (struct pause){journal->pauses, file->st_size > QUICK_COPY_LIMIT ? file : NULL};
    if (!pause->file)
        return;
    journal->pauses = pause;
    pthread_mutex_unlock(&journal->lock);
}

void turn_resume(struct journal *journal, struct pause *pause)
{
    if (!pause->file)
        return;
    pthread_mutex_lock(&journal->lock);
    struct pause **link = &journal->pauses;
    while (*link != pause)
        link = &(*link)->next;
    *link = pause->next;
    pthread_cond_broadcast(&journal->resumed);
}
