#include "comm/far.h"

#include <stdlib.h>

#include "comm/collective.h"

enum {
    TAG = 1,
    PROBES = 2, /* MPICH's probe looks first and makes progress afterwards */
};

/* A message on its way, in a list in order of posting. */
typedef struct transfer {
    struct transfer *next;
    MPI_Request request;
    int peer;
    buf_t bytes;
} transfer_t;

struct far {
    MPI_Comm world;
    transfer_t *sending, *receiving;
    bool *forgotten; /* per rank */
};

far_t *far_open(MPI_Comm world) {
    int size;
    MPI_Comm_size(world, &size);
    far_t *far = xcalloc(1, sizeof *far);
    *far = (far_t){.world = world, .forgotten = xcalloc((size_t)size, sizeof(bool))};
    return far;
}

static transfer_t *append(transfer_t **list, int peer) {
    while (*list)
        list = &(*list)->next;
    *list = xcalloc(1, sizeof **list);
    **list = (transfer_t){.request = MPI_REQUEST_NULL, .peer = peer};
    return *list;
}

static void remove_transfer(transfer_t **link) {
    transfer_t *transfer = *link;
    *link = transfer->next;
    buf_free(&transfer->bytes);
    free(transfer);
}

/* A transfer that MPI reports as failed is over, and has no contents. */
static bool is_over(transfer_t *transfer) {
    int done;
    if (MPI_Test(&transfer->request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS)
        return done;
    transfer->request = MPI_REQUEST_NULL;
    buf_cut(&transfer->bytes, 0);
    return true;
}

static void retire_sends(far_t *far) {
    transfer_t **link = &far->sending;
    while (*link) {
        if (is_over(*link))
            remove_transfer(link);
        else
            link = &(*link)->next;
    }
}

void far_send(far_t *far, int to, buf_t *message) {
    transfer_t *transfer = append(&far->sending, to);
    transfer->bytes = *message;
    *message = (buf_t){0};
    int code = MPI_Isend(transfer->bytes.data, (int)transfer->bytes.len, MPI_BYTE, to, TAG,
                         far->world, &transfer->request);
    if (code != MPI_SUCCESS)
        transfer->request = MPI_REQUEST_NULL;
    retire_sends(far);
}

/* Returns whether a message was announced. Its sender may die before the body has come. */
static bool begin_receive(far_t *far) {
    MPI_Message handle;
    MPI_Status status;
    int found = 0;
    for (int i = 0; i < PROBES && !found; i++)
        if (MPI_Improbe(MPI_ANY_SOURCE, TAG, far->world, &found, &handle, &status) != MPI_SUCCESS)
            return false;
    if (!found)
        return false;

    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    size_t size = (size_t)count;
    transfer_t *transfer = append(&far->receiving, status.MPI_SOURCE);
    transfer->bytes = (buf_t){.data = xcalloc(size + 1, 1), .len = size, .cap = size + 1};
    MPI_Imrecv(transfer->bytes.data, count, MPI_BYTE, &handle, &transfer->request);
    return true;
}

static bool is_oldest_of_its_peer(const far_t *far, const transfer_t *transfer) {
    const transfer_t *oldest = far->receiving;
    while (oldest->peer != transfer->peer)
        oldest = oldest->next;
    return oldest == transfer;
}

static int deliver(far_t *far, buf_t *message) {
    for (transfer_t **link = &far->receiving; *link; link = &(*link)->next) {
        transfer_t *transfer = *link;
        if (!is_oldest_of_its_peer(far, transfer) || !is_over(transfer))
            continue;
        int peer = transfer->peer;
        buf_free(message);
        *message = transfer->bytes;
        transfer->bytes = (buf_t){0};
        remove_transfer(link);
        return peer;
    }
    return -1;
}

int far_receive(far_t *far, buf_t *message) {
    retire_sends(far);
    int from = deliver(far, message);
    while (from < 0 && begin_receive(far))
        from = deliver(far, message);
    return from;
}

void far_progress(far_t *far) {
    retire_sends(far);
    while (begin_receive(far))
        continue;
}

static bool has_living_peer(const far_t *far, const transfer_t *list) {
    for (const transfer_t *transfer = list; transfer; transfer = transfer->next)
        if (!far->forgotten[transfer->peer])
            return true;
    return false;
}

bool far_is_moving(const far_t *far) {
    return has_living_peer(far, far->sending) || has_living_peer(far, far->receiving);
}

void far_forget(far_t *far, int rank) {
    far->forgotten[rank] = true;
}

static void complete_all(transfer_t **list) {
    while (*list) {
        collective_wait(&(*list)->request);
        remove_transfer(list);
    }
}

void far_close(far_t *far) {
    complete_all(&far->sending);
    complete_all(&far->receiving);
    free(far->forgotten);
    free(far);
}
