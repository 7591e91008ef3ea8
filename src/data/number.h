/* Numbers as text, exactly. The text is hashed into identities, so it must never change. */
#ifndef TASKFARM_DATA_NUMBER_H
#define TASKFARM_DATA_NUMBER_H

#include "util/buf.h"

/* Reading: number.c */

/* Reads a whole string as one finite decimal number. Takes Fortran's forms too: 1.5D+02, and
 * 0.577-104 for a three-digit exponent. */
bool number_parse(const char *text, double *value);
/* Why number_parse refused: a phrase such as "is not a number". */
const char *number_fault(const char *text);
/* The length of the number that `text` starts with, or 0. */
size_t number_span(const char *text);
/* Whether it is what programs print in place of a number: NaN, Infinity, or Fortran's *****. */
bool number_is_breakdown(const char *text);
/* Whether it is a code that would not survive as a number: 007, 3d10, or a 20-digit serial. */
bool number_is_code(const char *text);
/* Turns each typographic minus into a hyphen, in place. Returns the new length. */
size_t number_plain_minus(char *text);

/* How finely a column of numbers was printed. Start zeroed, and show it each number's text. */
typedef struct {
    int digits; /* most significant digits in any number */
    int place;  /* power of ten of the finest digit in any number */
} precision_t;
void precision_see(precision_t *precision, const char *text);
/* The most by which printing can have changed a number of the column. */
double precision_error(const precision_t *precision, double value);

/* Printing: number_print.c */

typedef struct {
    char text[32];
} number_text_t;
/* The shortest text that reads back exactly; whole numbers have no point. */
number_text_t number_text(double value);
/* Appends the same text. */
void buf_number(buf_t *buf, double value);
/* For people: exact if that is short, else with 7 digits, or as many as `error` calls for. An
 * error of NaN means that none is known. */
number_text_t number_brief(double value, double error);
/* As exactly as it can be in so many characters, and with a point, without which Fortran would
 * imply one. It is longer only if nothing fits. */
number_text_t number_in_width(double value, int width);
/* The value rounded to so many significant decimal digits. */
double number_round(double value, int digits);

/* Evenly spaced values: number_steps.c */

/* first + steps * step as a person would work it out in decimals: 0.3, not 0.30000000000000004. */
double number_step(double first, double step, double steps);
/* Point `index` of `count` that are evenly spaced from `first` to `last`, likewise. */
double number_between(double first, double last, double index, double count);
/* Whether a gap between positions differs from the usual one by more than rounding. */
bool number_spacing_differs(double gap, double usual);

/* Sorted arrays: number_sort.c */

/* For qsort. */
int number_compare(const void *a, const void *b);
/* Sorts, removes repeats, and returns how many are left. */
size_t numbers_distinct(double *values, size_t count);
/* In sorted values, the first position whose value is not below `wanted`; may be `count`. */
size_t numbers_search(const double *values, size_t count, double wanted);

#endif
