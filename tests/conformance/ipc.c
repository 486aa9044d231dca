/* System V IPC and POSIX message queues. Each case removes what it made. */
#include "harness.h"

#include <mqueue.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

/* Cases create with IPC_EXCL first, and stop if the key belongs to someone else. */
static key_t own_key(void)
{
    return 0x50000000 | getpid();
}

CASE(shared_memory_is_found_by_key)
{
    struct shmid_ds status = {0};
    key_t key = own_key();
    int id = MUST(shmget(key, 4096, IPC_CREAT | IPC_EXCL | 0600));
    SHOW_OK(shmget(key, 4096, IPC_CREAT | IPC_EXCL | 0600));
    SHOW_OK(shmget(key, 8192, 0));
    SHOW(shmget(key, 0, 0) == id);
    pid_t child = fork_child();
    if (child == 0) {
        memcpy((void *)MUST(shmat(shmget(key, 0, 0), NULL, 0)), "shared", 7);
        _exit(0);
    }
    SHOW_TEXT(wait_for(child, 0));
    SHOW(shmctl(id, IPC_STAT, &status));
    SHOW(status.shm_segsz);
    const char *memory = (const char *)SHOW_OK(shmat(id, NULL, SHM_RDONLY));
    SHOW(shmctl(id, IPC_RMID, NULL));
    SHOW_TEXT(memory == (void *)-1 ? NULL : memory);
    SHOW(shmdt(memory));
    SHOW_OK(shmget(key, 0, 0));
}

CASE(shared_memory_names_its_creator_and_key)
{
    struct shmid_ds status = {0};
    int id = MUST(shmget(own_key(), 4096, IPC_CREAT | IPC_EXCL | 0600));
    SHOW(shmctl(id, IPC_STAT, &status));
    SHOW(status.shm_cpid == getpid());
    SHOW(status.shm_perm.__key == own_key());
    SHOW(status.shm_perm.mode);
    SHOW(shmctl(id, IPC_RMID, NULL));
}

CASE(semaphores_count_and_block)
{
    struct sembuf take = {.sem_op = -1}, try_take = {.sem_op = -1, .sem_flg = IPC_NOWAIT};
    int id = MUST(semget(IPC_PRIVATE, 2, 0600));
    SHOW(semctl(id, 0, SETVAL, 1));
    SHOW(SYS(semop, id, &take, 1));
    SHOW(semctl(id, 0, GETVAL));
    SHOW(semop(id, &try_take, 1));
    SHOW(semtimedop(id, &take, 1, &(struct timespec){.tv_nsec = 1000000}));
    start_ticks(5000, SA_RESTART);
    SHOW(semop(id, &take, 1));
    stop_ticks();
    SHOW(semctl(id, 0, IPC_RMID));
    SHOW(semctl(id, 0, GETVAL));
}

CASE(message_queue_selects_by_type)
{
    struct {
        long type;
        char text[8];
    } first = {1, "first"}, second = {2, "second"}, received = {0};
    int id = MUST(msgget(own_key(), IPC_CREAT | IPC_EXCL | 0600));
    SHOW(msgget(own_key(), 0) == id);
    SHOW(msgsnd(id, &first, 8, 0));
    SHOW(msgsnd(id, &second, 8, 0));
    SHOW(msgrcv(id, &received, 8, 2, IPC_NOWAIT));
    SHOW_TEXT(received.text);
    SHOW(msgrcv(id, &received, 2, 0, IPC_NOWAIT));
    SHOW(msgrcv(id, &received, 8, 3, IPC_NOWAIT));
    SHOW(msgctl(id, IPC_RMID, NULL));
    SHOW_OK(msgget(own_key(), 0));
}

CASE(posix_queue_is_found_by_name)
{
    char text[16] = "";
    struct mq_attr attributes = {.mq_maxmsg = 2, .mq_msgsize = sizeof text};
    const char *name = format("/conformance-%d", getpid());
    mqd_t writer = MUST(mq_open(name, O_WRONLY | O_CREAT | O_EXCL, 0666, &attributes));
    SHOW(mq_open(name, O_WRONLY | O_CREAT | O_EXCL, 0600, &attributes));
    mqd_t reader = SHOW(mq_open(name, O_RDONLY | O_NONBLOCK));
    SHOW(fcntl(reader, F_GETFD));
    SHOW_TEXT(describe_fd(reader));
    SHOW(mq_send(writer, "low", 4, 1));
    SHOW(mq_send(writer, "high", 5, 2));
    SHOW(mq_getattr(reader, &attributes));
    SHOW(attributes.mq_curmsgs);
    SHOW(mq_receive(reader, text, sizeof text, NULL));
    SHOW_TEXT(text);
    SHOW(mq_unlink(name));
    SHOW(mq_unlink(name));
    SHOW(mq_open(name, O_RDONLY));
    SHOW(mq_open(format("%s/below", name), O_RDONLY));
}
