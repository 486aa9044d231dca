#include "sysemu/journal/pulse.h"

#include <signal.h>
#include <time.h>

#include "sysemu/journal/format.h"

enum { STACK_SIZE = 256 << 10 };

static void *beat(void *argument)
{
    struct pulse *pulse = argument;
    struct timespec next;

    do {
        futimens(pulse->fd, NULL);
        int64_t at = now_ms() + PULSE_MS;
        pulse->on_beat(pulse->argument);
        next = (struct timespec){at / 1000, at % 1000 * 1000000};
    } while (sem_clockwait(&pulse->stop, CLOCK_MONOTONIC, &next) < 0);
    return NULL;
}

void pulse_start(struct pulse *pulse, int fd, void (*on_beat)(void *), void *argument)
{
    pthread_attr_t attributes;
    sigset_t all, before;

    *pulse = (struct pulse){.fd = fd, .on_beat = on_beat, .argument = argument};
    sem_init(&pulse->stop, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pulse->beating = pthread_create(&pulse->thread, &attributes, beat, pulse) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void pulse_stop(struct pulse *pulse)
{
    if (!pulse->beating)
        return;
    sem_post(&pulse->stop);
    pthread_join(pulse->thread, NULL);
    pulse->beating = false;
}
