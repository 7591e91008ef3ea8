/* Rank 0's line to each worker: what is to be sent, and what has been heard. */
#ifndef TASKFARM_DISPATCH_CONTACTS_H
#define TASKFARM_DISPATCH_CONTACTS_H

#include "comm/comm.h"
#include "comm/protocol.h"

typedef struct contacts contacts_t;

typedef enum {
    CONTACT_UNHEARD,
    CONTACT_PRESENT,
    CONTACT_DEPARTED, /* it has said goodbye */
    CONTACT_LOST,     /* given up for dead; nothing more is sent or taken */
} contact_state_t;

typedef struct {
    contact_state_t state;
    double heard; /* since the epoch; 0 if never */
    char last_error[256];
} contact_t;

contacts_t *contacts_create(comm_t *comm);
void contacts_destroy(contacts_t *contacts);

const contact_t *contacts_get(const contacts_t *contacts, int rank);
int contacts_count(const contacts_t *contacts, contact_state_t state);

/* Messages gather in a bundle per rank until contacts_send. */
void contacts_post(contacts_t *contacts, int rank, const message_t *message);
void contacts_post_all(contacts_t *contacts, const message_t *message);
void contacts_send(contacts_t *contacts);

void contacts_heard(contacts_t *contacts, int rank);
void contacts_departed(contacts_t *contacts, int rank);
void contacts_lose(contacts_t *contacts, int rank);
void contacts_set_error(contacts_t *contacts, int rank, const char *error);

#endif
