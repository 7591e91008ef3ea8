/* Private to comm: a datagram socket by which the ranks of one host wake each other. */
#ifndef TASKFARM_COMM_DOORBELL_H
#define TASKFARM_COMM_DOORBELL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t token; /* of the job */
    int fd;         /* readable once it has been rung; -1 if there is none */
} doorbell_t;

doorbell_t doorbell_open(uint64_t token, int rank);
/* Ranks in different network namespaces share memory but not sockets. */
bool doorbell_reaches(const doorbell_t *own, int rank);
void doorbell_ring(const doorbell_t *own, int rank);
/* Forgets that it has been rung. */
void doorbell_answer(const doorbell_t *own);

#endif
