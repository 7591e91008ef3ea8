#include "dispatch/disk_thread.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "util/clock.h"
#include "util/files.h"

static const double LOOK_EVERY = 0.2;

typedef struct {
    errand_t errand;
    task_id_t id;
} order_t;

struct disk_thread {
    const study_dirs_t *dirs;
    const char *finish_file;
    uint64_t token;
    pthread_t thread;
    int fd;
    double looked;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t wake;
    buf_t orders;
    char *status;
    requests_t requests;
    bool finish, stopping;
};

static void look_around(disk_thread_t *c) {
    err_t ignored; /* if the disk is full, the store says so */
    requests_t requests = control_read(c->dirs->out_dir, c->token);
    bool finish = path_exists(c->finish_file);
    pthread_mutex_lock(&c->mutex);
    bool news = finish != c->finish || requests.stop != c->requests.stop ||
                requests.stop_now != c->requests.stop_now ||
                requests.lost_count != c->requests.lost_count;
    char *status = c->status;
    free(c->requests.lost);
    c->requests = requests;
    c->finish = finish;
    c->status = NULL;
    pthread_mutex_unlock(&c->mutex);
    if (news)
        eventfd_write(c->fd, 1);
    if (status)
        control_write_status(c->dirs->out_dir, status, &ignored);
    free(status);
    c->looked = clock_now();
}

static void do_errands(disk_thread_t *c, const order_t *orders, size_t count) {
    for (size_t i = 0; i < count; i++) {
        errand_run(c->dirs, orders[i].errand, orders[i].id);
        if (clock_now() > c->looked + LOOK_EVERY)
            look_around(c);
    }
}

static void *run(void *context) {
    disk_thread_t *c = context;
    for (bool last = false; !last;) {
        look_around(c);
        struct timespec until = clock_timespec(clock_now() + LOOK_EVERY);
        pthread_mutex_lock(&c->mutex);
        if (!c->stopping)
            pthread_cond_timedwait(&c->wake, &c->mutex, &until);
        buf_t orders = c->orders;
        c->orders = (buf_t){0};
        last = c->stopping;
        pthread_mutex_unlock(&c->mutex);
        do_errands(c, (const order_t *)orders.data, orders.len / sizeof(order_t));
        buf_free(&orders);
    }
    return NULL;
}

static void destroy(disk_thread_t *c) {
    pthread_mutex_destroy(&c->mutex);
    pthread_cond_destroy(&c->wake);
    fd_close(&c->fd);
    free(c->status);
    free(c->requests.lost);
    free(c);
}

disk_thread_t *disk_thread_start(const study_dirs_t *dirs, const char *finish_file, uint64_t token,
                                 err_t *err) {
    disk_thread_t *c = xcalloc(1, sizeof *c);
    *c = (disk_thread_t){.dirs = dirs,
                         .finish_file = finish_file,
                         .token = token,
                         .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    pthread_mutex_init(&c->mutex, NULL);
    clock_condition_init(&c->wake);
    int code = pthread_create(&c->thread, NULL, run, c);
    if (code == 0)
        return c;
    destroy(c);
    return errp(err, "cannot start a thread: %s", strerror(code));
}

void disk_thread_stop(disk_thread_t *c) {
    if (!c)
        return;
    pthread_mutex_lock(&c->mutex);
    c->stopping = true;
    pthread_cond_signal(&c->wake);
    pthread_mutex_unlock(&c->mutex);
    pthread_join(c->thread, NULL);
    destroy(c);
}

void disk_thread_errand(void *context, errand_t errand, task_id_t id) {
    disk_thread_t *c = context;
    pthread_mutex_lock(&c->mutex);
    buf_add(&c->orders, &(order_t){errand, id}, sizeof(order_t));
    pthread_mutex_unlock(&c->mutex);
}

void disk_thread_post_status(disk_thread_t *c, char *json) {
    pthread_mutex_lock(&c->mutex);
    free(c->status);
    c->status = json;
    pthread_mutex_unlock(&c->mutex);
}

int disk_thread_fd(const disk_thread_t *c) {
    return c->fd;
}

bool disk_thread_news(disk_thread_t *c, requests_t *requests) {
    eventfd_t ignored;
    eventfd_read(c->fd, &ignored);
    pthread_mutex_lock(&c->mutex);
    *requests = c->requests;
    requests->lost = xmemdup(c->requests.lost, (size_t)c->requests.lost_count * sizeof(int));
    bool finish = c->finish;
    pthread_mutex_unlock(&c->mutex);
    return finish;
}
