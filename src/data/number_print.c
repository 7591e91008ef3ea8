/* Printing numbers so that they read back exactly. Declared in number.h.
 *
 * Method: print with 15 significant digits, then with 16, and keep the first text that strtod
 * turns back into the same double; 17 digits always do (Goldberg, "What every computer scientist
 * should know about floating-point arithmetic", 1991). Unlike a true shortest-digits algorithm,
 * this tries only the correctly rounded text of each length, so in rare cases it prints 17 digits
 * where some other 16 would do. Whole numbers are printed as integers, without an exponent.
 */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/number.h"

enum {
    BRIEF_LENGTH = 14, /* An exact text up to this length is short enough for people. */
    BRIEF_DIGITS = 7,  /* What a longer one is cut to. */
    ERROR_DIGITS = 3,  /* Shown beyond those that the error leaves certain. */
};

/* Whole numbers below this fit a long long. */
static const double PLAIN_WHOLE_LIMIT = 1e18;

static bool is_plain_whole(double value) {
    bool negative_zero = value == 0 && signbit(value); /* An integer would lose its sign. */
    if (negative_zero)
        return false;
    return fabs(value) < PLAIN_WHOLE_LIMIT && value == trunc(value);
}

number_text_t number_text(double value) {
    number_text_t out;
    if (is_plain_whole(value)) {
        snprintf(out.text, sizeof out.text, "%lld", (long long)value);
        return out;
    }

    /* %g drops trailing zeros, so 15 digits cover every shorter text of a normal number. A
     * subnormal one has less precision, and may read back from any number of digits. */
    int digits = isnormal(value) ? DBL_DIG : 1;
    for (;; digits++) {
        /* This takes half the time of snprintf, but has no %.*g. */
        char format[] = {'%', '.', (char)('0' + digits / 10), (char)('0' + digits % 10), 'g', '\0'};
        strfromd(out.text, sizeof out.text, format, value);
        if (digits == DBL_DECIMAL_DIG || strtod(out.text, NULL) == value)
            break;
    }
    return out;
}

void buf_number(buf_t *buf, double value) {
    if (is_plain_whole(value))
        buf_int(buf, (long long)value);
    else
        buf_puts(buf, number_text(value).text);
}

number_text_t number_brief(double value, double error) {
    bool has_error = error > 0;
    if (isfinite(value) && !has_error) {
        number_text_t exact = number_text(value);
        if (strlen(exact.text) <= BRIEF_LENGTH)
            return exact;
    }

    /* Without an error this is NaN, which fmax passes over. */
    double called_for = ERROR_DIGITS + log10(fabs(value) / error);
    int digits = (int)fmin(DBL_DECIMAL_DIG, fmax(BRIEF_DIGITS, called_for));
    number_text_t brief;
    snprintf(brief.text, sizeof brief.text, "%.*g", digits, value);
    return brief;
}

double number_round(double value, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

/* Writes 1.5E-07 as 1.5E-7 and 1.5E+10 as 1.5E10, which Fortran and C both read. */
static void shorten_exponent(char *text) {
    char *letter = strchr(text, 'E');
    long exponent = strtol(letter + 1, NULL, 10);
    snprintf(letter + 1, strlen(letter), "%ld", exponent);
}

number_text_t number_in_width(double value, int width) {
    number_text_t best;
    snprintf(best.text, sizeof best.text, "%#.0E", value);
    double least = INFINITY;
    for (int scientific = 0; scientific <= 1; scientific++) {
        for (int decimals = DBL_DECIMAL_DIG - 1; decimals >= 0; decimals--) {
            number_text_t form;
            int length = snprintf(form.text, sizeof form.text, scientific ? "%#.*E" : "%#.*f",
                                  decimals, value);
            if (scientific)
                shorten_exponent(form.text);
            if (length >= (int)sizeof form.text || strlen(form.text) > (size_t)width)
                continue;
            double printed = strtod(form.text, NULL);
            if (fabs(printed - value) < least && (printed != 0 || value == 0)) {
                least = fabs(printed - value);
                best = form;
            }
            break;
        }
    }
    return best;
}
