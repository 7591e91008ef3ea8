#include "calc/output/pattern.h"

#include <ctype.h>
#include <stdlib.h>

#include "util/text.h"

#define DIGITS "0123456789"

static const char *group_start(const char *pattern) {
    while (*pattern && *pattern != '(')
        pattern += 1 + (*pattern == '\\' && pattern[1]);
    return pattern;
}

/* Whether what stands before the group can take up the start of a number, as .* can. */
static bool is_open_before(const char *pattern) {
    const char *p = group_start(pattern);
    return p == pattern || strchr("*+?", p[-1]);
}

static bool is_open_after(const char *pattern) {
    const char *rest = strrchr(pattern, ')') + 1;
    return !*rest || starts_with(rest, ".*") || starts_with(rest, ".+") || starts_with(rest, "[^");
}

/* A minus or a point that follows a word, a number or its like is a hyphen or a leader. */
static bool is_own_mark(const char *line, const char *p) {
    return p == line || !(isalnum((unsigned char)p[-1]) || p[-1] == *p);
}

static const char *number_start(const char *line, const char *p) {
    while (p > line && isdigit((unsigned char)p[-1]))
        p--;
    if (p > line + 1 && p[-1] == '.' && isdigit((unsigned char)p[-2]))
        return number_start(line, p - 1);
    p -= p > line && p[-1] == '.' && *p != '.' && is_own_mark(line, p - 1);
    const char *letter = p - (p > line && strchr("+-", p[-1]));
    if (letter > line + 1 && strchr("eEdD", letter[-1]) && strchr(DIGITS ".", letter[-2]) &&
        *p != '.')
        return number_start(line, letter - 1);
    return p - (p > line && p[-1] == '-' && is_own_mark(line, p - 1));
}

/* Takes in further digits, a decimal comma, and an exponent that has a letter. */
static const char *number_end(const char *start, const char *p) {
    p += strspn(p, DIGITS);
    if (*p && strchr(".,", *p) && isdigit((unsigned char)p[1]) &&
        strcspn(start, ".,") >= (size_t)(p - start))
        p += 1 + strspn(p + 1, DIGITS);
    const char *digits = *p && strchr("eEdD", *p) ? p + 1 + (p[1] && strchr("+-", p[1])) : NULL;
    return digits && isdigit((unsigned char)*digits) ? digits + strspn(digits, DIGITS) : p;
}

static void keep(const pattern_t *pattern, const char *line, const char *group, size_t size,
                 finding_t *m) {
    double part, whole;
    buf_cut(&m->text, 0);
    buf_cut(&m->whole, 0);
    buf_add(&m->text, group, size);
    if (!number_parse(buf_text(&m->text), &part))
        return;
    const char *start = is_open_before(pattern->source) && !strchr("+-", *group)
                            ? number_start(line, group)
                            : group,
               *end =
                   is_open_after(pattern->source) ? number_end(start, group + size) : group + size;
    buf_add(&m->whole, start, (size_t)(end - start));
    if (number_parse(m->whole.data, &whole) && whole == part)
        buf_cut(&m->whole, 0);
}

/* Whether the group would lie where the word is, were that a number. */
static bool would_match(const pattern_t *pattern, const char *line, const char *word, size_t size) {
    static const char *const stand_ins[] = {"1.0", "1", "1.0E+00", "-1.0"};
    bool matches = false;
    for (int i = 0; i < COUNT_OF(stand_ins) && !matches; i++) {
        regmatch_t m[2];
        char *mended = xprintf("%.*s%s%s", (int)(word - line), line, stand_ins[i], word + size);
        matches = regexec(&pattern->regex, mended, 2, m, 0) == 0 && m[1].rm_eo > word - line &&
                  m[1].rm_so < word - line + (long)strlen(stand_ins[i]);
        free(mended);
    }
    return matches;
}

static void keep_breakdown(const pattern_t *pattern, const char *line, finding_t *m) {
    static const char separators[] = " \t=:,;()";
    /* A line that starts with stars is a banner. */
    if (line[strspn(line, " \t")] == '*' ||
        !(strcasestr(line, "nan") || strcasestr(line, "inf") || strstr(line, "***")))
        return;
    size_t size;
    for (const char *p = line; *(p += strspn(p, separators)); p += size) {
        char word[40] = "";
        size = strcspn(p, separators);
        memcpy(word, p, size < sizeof word ? size : 0);
        if (number_is_breakdown(word) && would_match(pattern, line, p, size)) {
            keep(pattern, line, p, size, m);
            return;
        }
    }
}

void pattern_scan(const pattern_t *pattern, const char *line, finding_t *match) {
    regmatch_t m[2];
    const char *p = line;
    for (; *p && regexec(&pattern->regex, p, 2, m, p == line ? 0 : REG_NOTBOL) == 0;
         p += m[0].rm_eo ? m[0].rm_eo : 1)
        keep(pattern, line, p + (m[1].rm_so < 0 ? 0 : m[1].rm_so),
             (size_t)(m[1].rm_eo - m[1].rm_so), match);
    if (p == line)
        keep_breakdown(pattern, line, match);
}

void finding_clear(finding_t *match) {
    buf_free(&match->text);
    buf_free(&match->whole);
}
