/* A guest's writes are native, so a supervisor that is killed leaves no word of the last. A pulse says until when the
 * run lived, by renewing a file's time. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

struct pulse {
    bool beating;
    int fd;
    void (*on_beat)(void *);
    void *argument;
    pthread_t thread;
    sem_t stop;
};

/* If no thread can be had, the run only seems to have ended earlier, and undo asks for --force sooner. */
void pulse_start(struct pulse *pulse, int fd, void (*on_beat)(void *), void *argument);
void pulse_stop(struct pulse *pulse);
