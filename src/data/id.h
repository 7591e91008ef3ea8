/* The five levels, and the ids of tasks and their parents. */
#ifndef TASKFARM_DATA_ID_H
#define TASKFARM_DATA_ID_H

#include <stdbool.h>

typedef enum {
    LEVEL_MODEL,
    LEVEL_SCAN,
    LEVEL_SYMMETRY,
    LEVEL_EMITTER,
    LEVEL_REGION,
    LEVELS
} level_t;

/* NULL-terminated. */
extern const char *const level_names[];

/* The index that stands for all entries of a level. */
enum { ID_ALL = -1 };

/* One index per level, from 0, or ID_ALL. */
typedef struct {
    long at[LEVELS];
} task_id_t;

/* What a worker can be asked to do at a node of the tree. */
typedef enum {
    WORK_TASK, /* run the calculator */
    WORK_STEP, /* run a prepare step */
    WORK_LIST, /* read an entry list that a step has produced */
} work_kind_t;

typedef struct {
    char text[112];
} id_text_t;

/* "3_0_1_0_2" */
id_text_t id_text(task_id_t id);
/* Reads that text back. */
bool id_parse(const char *text, task_id_t *id);
/* The ancestor at `level`. */
task_id_t id_parent(task_id_t id, level_t level);
/* Orders ids as the tree does, like strcmp. */
int id_compare(task_id_t a, task_id_t b);
/* A positive 31-bit number that depends on both arguments alone. */
long id_seed(task_id_t id, long seed);

#endif
