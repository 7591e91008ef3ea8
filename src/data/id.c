#include "data/id.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

const char *const level_names[] = {"model", "scan", "symmetry", "emitter", "region", NULL};

id_text_t id_text(task_id_t id) {
    id_text_t out;
    snprintf(out.text, sizeof out.text, "%ld_%ld_%ld_%ld_%ld", id.at[LEVEL_MODEL],
             id.at[LEVEL_SCAN], id.at[LEVEL_SYMMETRY], id.at[LEVEL_EMITTER], id.at[LEVEL_REGION]);
    return out;
}

bool id_parse(const char *text, task_id_t *id) {
    for (int level = 0; level < LEVELS; level++) {
        char *end;
        id->at[level] = strtol(text, &end, 10);
        if (end == text || id->at[level] < ID_ALL)
            return false;
        char separator = level == LEVEL_REGION ? '\0' : '_';
        if (*end != separator)
            return false;
        text = end + 1;
    }
    return true;
}

task_id_t id_parent(task_id_t id, level_t level) {
    for (int below = (int)level + 1; below < LEVELS; below++)
        id.at[below] = ID_ALL;
    return id;
}

int id_compare(task_id_t a, task_id_t b) {
    for (int level = 0; level < LEVELS; level++)
        if (a.at[level] != b.at[level])
            return a.at[level] < b.at[level] ? -1 : 1;
    return 0;
}

/* One step of SplitMix64 (Steele, Lea and Flood, "Fast splittable pseudorandom number generators",
 * 2014). Users' results depend on these seeds, so it must not change. */
static uint64_t mix(uint64_t x) {
    x += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

long id_seed(task_id_t id, long seed) {
    uint64_t state = mix((uint64_t)seed);
    for (int level = 0; level < LEVELS; level++)
        state = mix(state ^ (uint64_t)id.at[level]);
    return (long)(state % INT32_MAX) + 1;
}
