#include "dispatch/contacts.h"

#include <stdlib.h>

#include "util/clock.h"

struct contacts {
    comm_t *comm;
    int size;
    contact_t *ranks;
    buf_t *bundles;
    int *addressed; /* the ranks whose bundle is not empty, so that sending need not visit all */
    int addressed_count;
};

contacts_t *contacts_create(comm_t *comm) {
    contacts_t *c = xcalloc(1, sizeof *c);
    c->comm = comm;
    c->size = comm_size(comm);
    c->ranks = xcalloc((size_t)c->size, sizeof *c->ranks);
    c->bundles = xcalloc((size_t)c->size, sizeof *c->bundles);
    c->addressed = xcalloc((size_t)c->size, sizeof *c->addressed);
    return c;
}

void contacts_destroy(contacts_t *c) {
    for (int rank = 0; rank < c->size; rank++)
        buf_free(&c->bundles[rank]);
    free(c->ranks);
    free(c->bundles);
    free(c->addressed);
    free(c);
}

const contact_t *contacts_get(const contacts_t *c, int rank) {
    return &c->ranks[rank];
}

int contacts_count(const contacts_t *c, contact_state_t state) {
    int count = 0;
    for (int rank = 0; rank < c->size; rank++)
        if (c->ranks[rank].state == state)
            count++;
    return count;
}

void contacts_post(contacts_t *c, int rank, const message_t *message) {
    if (c->bundles[rank].len == 0)
        c->addressed[c->addressed_count++] = rank;
    message_encode(message, &c->bundles[rank]);
}

void contacts_post_all(contacts_t *c, const message_t *message) {
    for (int rank = 0; rank < c->size; rank++)
        contacts_post(c, rank, message);
}

void contacts_send(contacts_t *c) {
    for (int i = 0; i < c->addressed_count; i++) {
        int rank = c->addressed[i];
        if (c->ranks[rank].state == CONTACT_LOST)
            buf_free(&c->bundles[rank]);
        else
            comm_send(c->comm, rank, &c->bundles[rank]);
    }
    c->addressed_count = 0;
}

void contacts_heard(contacts_t *c, int rank) {
    c->ranks[rank].heard = clock_wall();
    if (c->ranks[rank].state == CONTACT_UNHEARD)
        c->ranks[rank].state = CONTACT_PRESENT;
}

void contacts_departed(contacts_t *c, int rank) {
    c->ranks[rank].state = CONTACT_DEPARTED;
}

void contacts_lose(contacts_t *c, int rank) {
    c->ranks[rank].state = CONTACT_LOST;
    comm_forget(c->comm, rank);
}

void contacts_set_error(contacts_t *c, int rank, const char *error) {
    snprintf(c->ranks[rank].last_error, sizeof c->ranks[rank].last_error, "%s", error);
}
