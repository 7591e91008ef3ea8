/* Expressions: muparser's operators and functions and `pi`, without assignment.
 *
 * Each operation is done as it is written, and functions are libm's; but rint takes halves upwards.
 * No function hides a NaN. A plain name or a quoted string may be text. Otherwise text can only be
 * compared, as in method == "fast". Threads take turns at an expression.
 */
#ifndef TASKFARM_LANG_EXPR_H
#define TASKFARM_LANG_EXPR_H

#include "data/value.h"
#include "lang/location.h"

typedef struct expr expr_t;

/* Gives a name's value, which must last until the evaluation's result has been used. */
typedef bool lookup_fn(void *context, const char *name, value_t *value);

/* The arena owns the result. `location` is where the text starts. */
expr_t *expr_compile(const char *text, size_t length, location_t location, arena_t *arena,
                     err_t *err);
/* The result may be NaN or infinite. */
int expr_eval(const expr_t *expr, lookup_fn *lookup, void *context, value_t *value, err_t *err);
/* Fails unless the result is a finite number. */
int expr_number(const expr_t *expr, lookup_fn *lookup, void *context, double *number, err_t *err);
/* The same at each of `count` points. `columns` has for each of the expression's names its values
 * at the points, or NULL for one that `lookup` gives once for all. If the failure is that of a
 * point, `failed` gets its index; it is left alone otherwise. */
int expr_numbers(const expr_t *expr, lookup_fn *lookup, void *context, const double *const *columns,
                 size_t count, double *numbers, size_t *failed, err_t *err);
const char *expr_text(const expr_t *expr);
location_t expr_location(const expr_t *expr);
/* Whether it takes a parser of its own, which costs time and memory. */
bool expr_is_parsed(const expr_t *expr);
/* Whether it is plainly a sum of products in which no name is repeated or divides. */
bool expr_is_multilinear(const expr_t *expr);

/* A name that an expression uses, and where. */
typedef struct {
    const char *name;
    location_t location;
    bool numeric; /* it is calculated with, so it cannot be text */
} expr_name_t;
int expr_name_count(const expr_t *expr);
expr_name_t expr_name(const expr_t *expr, int index);

/* Whether a word is one of the language's constants. */
bool expr_is_constant(const char *word);

#endif
