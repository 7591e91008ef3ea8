/* Reading numbers, and telling from their text how finely they were printed.
 *
 * Method: the syntax is checked here, and strtod does the conversion, so the result is correctly
 * rounded. The syntax departs from strtod's both ways. It refuses hexadecimal numbers, NaN,
 * infinity and leading blanks. It takes Fortran's exponent letters D and Q, and the exponent
 * without a letter that Fortran prints when it needs three digits.
 */
#include "data/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TYPOGRAPHIC_MINUS "\xe2\x88\x92" /* U+2212 */

enum {
    BARE_EXPONENT_DIGITS = 3,
    EXACT_DIGITS = 15,  /* A double holds every whole number of this many digits. */
    MAX_EXPONENT = 999, /* Beyond any double's, and small enough to add to an int. */
};

/* The lengths of the parts of a number's text. Without a number, the total is 0. */
typedef struct {
    size_t mantissa; /* with its sign */
    size_t total;
} extent_t;

static size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

static bool is_sign(char c) {
    return c == '+' || c == '-';
}

static const char *skip_sign(const char *text) {
    return is_sign(*text) ? text + 1 : text;
}

static bool is_c_exponent_letter(char c) {
    return c == 'e' || c == 'E';
}

static bool is_fortran_exponent_letter(char c) {
    return c != '\0' && strchr("dDqQ", c);
}

/* Whether it is like the -104 of 0.577-104. With a leading zero or a point after it, it is more
 * likely the next number of a row whose columns have run together. */
static bool is_bare_exponent(const char *text) {
    if (!is_sign(*text))
        return false;
    const char *digits = text + 1;
    if (count_digits(digits) != BARE_EXPONENT_DIGITS)
        return false;
    return digits[0] != '0' && digits[BARE_EXPONENT_DIGITS] != '.';
}

static size_t exponent_length(const char *text, bool may_be_bare) {
    if (is_c_exponent_letter(*text) || is_fortran_exponent_letter(*text)) {
        const char *digits = skip_sign(text + 1);
        size_t count = count_digits(digits);
        if (count == 0)
            return 0;
        return (size_t)(digits - text) + count;
    }
    if (may_be_bare && is_bare_exponent(text))
        return 1 + BARE_EXPONENT_DIGITS;
    return 0;
}

static extent_t measure(const char *text) {
    const char *p = skip_sign(text);
    size_t whole_digits = count_digits(p);
    p += whole_digits;

    bool has_point = *p == '.';
    size_t fraction_digits = 0;
    if (has_point) {
        fraction_digits = count_digits(p + 1);
        p += 1 + fraction_digits;
    }

    extent_t extent = {.mantissa = (size_t)(p - text)};
    if (whole_digits + fraction_digits == 0)
        return extent;
    bool scientific = has_point && whole_digits <= 1;
    extent.total = extent.mantissa + exponent_length(p, scientific);
    return extent;
}

/* An exponent without its letter, if it has one. */
static const char *exponent_value(const char *exponent) {
    return is_sign(*exponent) ? exponent : exponent + 1;
}

size_t number_span(const char *text) {
    return measure(text).total;
}

bool number_parse(const char *text, double *value) {
    extent_t extent = measure(text);
    if (extent.total == 0 || text[extent.total] != '\0')
        return false;

    const char *exponent = text + extent.mantissa;
    if (*exponent == '\0' || is_c_exponent_letter(*exponent)) {
        *value = strtod(text, NULL);
    } else {
        char *c_form = xprintf("%.*se%s", (int)extent.mantissa, text, exponent_value(exponent));
        *value = strtod(c_form, NULL);
        free(c_form);
    }
    return isfinite(*value);
}

static bool is_overflowed_field(const char *text) {
    return strstr(text, "**") != NULL;
}

static bool is_too_large(const char *text) {
    size_t span = number_span(text);
    if (span == 0 || text[span] != '\0')
        return false;
    return isinf(strtod(text, NULL));
}

bool number_is_breakdown(const char *text) {
    text = skip_sign(text);
    if (is_too_large(text) || is_overflowed_field(text))
        return true;
    if (strcasecmp(text, "nan") == 0 || strncasecmp(text, "nan(", strlen("nan(")) == 0)
        return true;
    return strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0;
}

const char *number_fault(const char *text) {
    if (!*text)
        return "is empty";
    if (is_overflowed_field(text))
        return "is an overflowed Fortran field";
    if (number_is_breakdown(text))
        return "is not a finite number";
    return "is not a number";
}

bool number_is_code(const char *text) {
    size_t digits = count_digits(text);
    if (text[digits] != '\0')
        return digits > 0 && is_fortran_exponent_letter(text[digits]);
    bool leading_zero = digits > 1 && text[0] == '0';
    return leading_zero || digits > EXACT_DIGITS;
}

size_t number_plain_minus(char *text) {
    char *to = strstr(text, TYPOGRAPHIC_MINUS);
    if (!to)
        return strlen(text);

    const size_t minus_length = strlen(TYPOGRAPHIC_MINUS);
    const char *from = to;
    while (*from) {
        if (strncmp(from, TYPOGRAPHIC_MINUS, minus_length) == 0) {
            *to++ = '-';
            from += minus_length;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    return (size_t)(to - text);
}

static precision_t precision_of(const char *text) {
    extent_t extent = measure(text);
    precision_t precision = {0};
    bool past_point = false;
    for (size_t i = 0; i < extent.mantissa; i++) {
        if (text[i] == '.')
            past_point = true;
        if (!isdigit((unsigned char)text[i]))
            continue;
        bool leading_zero = precision.digits == 0 && text[i] == '0';
        if (!leading_zero)
            precision.digits++;
        if (past_point)
            precision.place--;
    }

    if (extent.total > extent.mantissa) {
        double exponent = strtod(exponent_value(text + extent.mantissa), NULL);
        precision.place += (int)fmax(-MAX_EXPONENT, fmin(MAX_EXPONENT, exponent));
    }
    return precision;
}

void precision_see(precision_t *precision, const char *text) {
    precision_t seen = precision_of(text);
    bool only_zeros_so_far = precision->digits == 0;
    if (only_zeros_so_far || seen.place < precision->place)
        precision->place = seen.place;
    if (seen.digits > precision->digits)
        precision->digits = seen.digits;
}

/* A column has either a fixed number of decimals or a fixed number of significant digits. Its text
 * does not tell which, so this takes half a unit in the coarser of the two last places. */
double precision_error(const precision_t *precision, double value) {
    double place = precision->place;
    if (value != 0 && precision->digits > 0) {
        double last_significant = floor(log10(fabs(value))) + 1 - precision->digits;
        place = fmax(place, last_significant);
    }
    return 0.5 * pow(10, place);
}
