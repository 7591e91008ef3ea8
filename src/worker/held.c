#include "worker/held.h"

#include <math.h>
#include <stdlib.h>

struct held_node {
    STAILQ_ENTRY(held_node) link;
    held_t held;
};

void held_init(held_queue_t *queue) {
    STAILQ_INIT(&queue->nodes);
    queue->count = 0;
}

void held_push(held_queue_t *queue, held_t held) {
    struct held_node *node = xmemdup(&(struct held_node){.held = held}, sizeof *node);
    STAILQ_INSERT_TAIL(&queue->nodes, node, link);
    queue->count++;
}

held_t held_pop(held_queue_t *queue) {
    struct held_node *node = STAILQ_FIRST(&queue->nodes);
    STAILQ_REMOVE_HEAD(&queue->nodes, link);
    queue->count--;
    held_t held = node->held;
    free(node);
    return held;
}

double held_due(const held_queue_t *queue) {
    return queue->count ? STAILQ_FIRST(&queue->nodes)->held.due : INFINITY;
}
