#include "data/number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static size_t digits_at(const char *p) {
    return strspn(p, "0123456789");
}

static bool is_sign(char c) {
    return c == '+' || c == '-';
}

/* Returns the number's length, and through `mantissa` the length before its exponent. */
static size_t scan(const char *text, size_t *mantissa) {
    const char *p = text + is_sign(*text);
    size_t whole = digits_at(p);
    bool point = p[whole] == '.';
    size_t fraction = point ? digits_at(p + whole + 1) : 0;
    p += whole + point + fraction;
    *mantissa = (size_t)(p - text);
    if (whole + fraction == 0)
        return 0;
    if (*p && strchr("eEdDqQ", *p)) {
        const char *exponent = p + 1 + is_sign(p[1]);
        if (digits_at(exponent))
            p = exponent + digits_at(exponent);
    } else if (point && whole <= 1 && is_sign(*p) && digits_at(p + 1) == 3 && p[1] != '0' &&
               p[4] != '.')
        p += 4;
    return (size_t)(p - text);
}

size_t number_span(const char *text) {
    size_t mantissa;
    return scan(text, &mantissa);
}

bool number_parse(const char *text, double *value) {
    size_t mantissa, length = scan(text, &mantissa);
    if (length == 0 || text[length])
        return false;
    const char *exponent = text + mantissa;
    if (!*exponent || *exponent == 'e' || *exponent == 'E')
        *value = strtod(text, NULL);
    else {
        char *plain = xprintf("%.*se%s", (int)mantissa, text, exponent + !is_sign(*exponent));
        *value = strtod(plain, NULL);
        free(plain);
    }
    return isfinite(*value);
}

bool number_is_breakdown(const char *text) {
    text += is_sign(*text);
    size_t span = number_span(text);
    return (span && !text[span] && isinf(strtod(text, NULL))) || strstr(text, "**") ||
           strcasecmp(text, "nan") == 0 || strncasecmp(text, "nan(", 4) == 0 ||
           strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0;
}

const char *number_fault(const char *text) {
    if (!*text)
        return "is empty";
    if (strstr(text, "**"))
        return "is an overflowed Fortran field";
    return number_is_breakdown(text) ? "is not a finite number" : "is not a number";
}

static bool is_plain_whole(double value) {
    return fabs(value) < 1e18 && value == trunc(value) && (value != 0 || !signbit(value));
}

number_text_t number_text(double value) {
    number_text_t out;
    if (is_plain_whole(value)) {
        snprintf(out.text, sizeof out.text, "%lld", (long long)value);
        return out;
    }
    /* Fifteen digits lose their trailing zeros, so they cover every shorter normal number. */
    for (int digits = isnormal(value) ? 15 : 1; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (digits < 17 && strtod(out.text, NULL) == value)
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

/* A power of ten that makes both numbers small whole numbers, or 0 if there is none. */
static double decimal_scale(double a, double b) {
    double scale = 1;
    for (int decimals = 0; decimals <= 22 && fmax(fabs(a), fabs(b)) * scale < 1e15; decimals++) {
        if (round(a * scale) / scale == a && round(b * scale) / scale == b)
            return scale;
        scale *= 10;
    }
    return 0;
}

double number_step(double first, double step, double steps) {
    double scale = decimal_scale(first, step);
    double units = round(first * scale) + steps * round(step * scale);
    if (scale > 0 && fabs(units) < 9e15)
        return units / scale + 0.0;
    return steps == 0 ? first : number_round(first + steps * step, 15);
}

double number_between(double first, double last, double index, double count) {
    if (index == 0 || index == count - 1)
        return index == 0 ? first : last;
    double scale = decimal_scale(first, last);
    double left = round(first * scale) * (count - 1 - index), right = round(last * scale) * index;
    if (scale > 0 && fabs(left) + fabs(right) < 9e15 && scale * count < 9e15)
        return (left + right) / (scale * (count - 1)) + 0.0;
    return number_round(first + (last - first) * index / (count - 1), 15);
}

double number_round(double value, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

bool number_spacing_differs(double gap, double usual) {
    return fabs(gap - usual) > 1e-6 * usual;
}

size_t number_plain_minus(char *text) {
    char *to = strstr(text, "\xe2\x88\x92");
    if (!to)
        return strlen(text);
    for (const char *p = to; *p; to++) {
        bool minus = strncmp(p, "\xe2\x88\x92", 3) == 0;
        *to = (char)(minus ? '-' : *p);
        p += minus ? 3 : 1;
    }
    *to = '\0';
    return (size_t)(to - text);
}

number_text_t number_brief(double value, double error) {
    number_text_t brief = number_text(isfinite(value) ? value : 0);
    if (strlen(brief.text) > 14 || error > 0 || !isfinite(value))
        snprintf(brief.text, sizeof brief.text, "%.*g",
                 (int)fmin(17, fmax(7, 3 + log10(fabs(value) / error))), value);
    return brief;
}

bool number_is_code(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return (!text[digits] && (digits > 15 || (digits > 1 && text[0] == '0'))) ||
           (digits && text[digits] && strchr("dDqQ", text[digits]));
}

void precision_see(precision_t *precision, const char *text) {
    size_t mantissa, length = scan(text, &mantissa);
    int digits = 0, place = 0;
    bool fraction = false;
    for (size_t i = 0; i < mantissa; i++) {
        fraction |= text[i] == '.';
        if (isdigit((unsigned char)text[i])) {
            digits += digits || text[i] != '0';
            place -= fraction;
        }
    }
    if (length > mantissa)
        place +=
            (int)fmax(-999, fmin(999, strtod(text + mantissa + !is_sign(text[mantissa]), NULL)));
    if (precision->digits == 0 || place < precision->place)
        precision->place = place;
    if (digits > precision->digits)
        precision->digits = digits;
}

double precision_error(const precision_t *precision, double value) {
    double place = precision->place;
    if (value != 0 && precision->digits)
        place = fmax(place, floor(log10(fabs(value))) + 1 - precision->digits);
    return 0.5 * pow(10, place);
}

int number_compare(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

size_t numbers_distinct(double *values, size_t count) {
    size_t kept = 0;
    qsort(values, count, sizeof *values, number_compare);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || values[i] != values[kept - 1])
            values[kept++] = values[i];
    return kept;
}

size_t numbers_search(const double *values, size_t count, double wanted) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (values[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
