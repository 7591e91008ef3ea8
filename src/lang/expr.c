#include "lang/expr.h"

#include <ctype.h>
#include <math.h>
#include <muParserDLL.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/bounds.h"
#include "data/number.h"
#include "util/text.h"

#define NAME_CHARACTERS "0123456789_.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef struct {
    expr_name_t use;
    const char *symbol;   /* what muparser calls it */
    const char *compared; /* if not NULL, the variable tells whether the name is this text */
    bool negated;
    double number;
} variable_t;

struct expr {
    const char *text;
    location_t location;
    value_t constant;
    muParserHandle_t parser; /* NULL for a constant or a plain name */
    variable_t *variables;
    int count;
};

static const char *const functions[] = {
    "abs", "acos", "acosh", "asin",  "asinh", "atan", "atan2", "atanh", "avg",  "ceil",
    "cos", "cosh", "exp",   "floor", "ln",    "log",  "log10", "log2",  "max",  "min",
    "mod", "rint", "sign",  "sin",   "sinh",  "sqrt", "sum",   "tan",   "tanh", NULL};

bool expr_is_constant(const char *word) {
    return streq(word, "pi") || streq(word, "_pi") || streq(word, "_e");
}

static location_t location_at(const expr_t *e, size_t offset) {
    return location_advance(e->location, e->text, offset);
}

static void release(void *object) {
    expr_t *e = object;
    if (e->parser)
        mupRelease(e->parser);
    free(e->variables);
    free(e);
}

static void add_variable(expr_t *e, variable_t variable) {
    for (int i = 0; i < e->count; i++)
        if (streq(e->variables[i].symbol, variable.symbol))
            return;
    e->variables = xgrow(e->variables, (size_t)e->count, sizeof variable);
    e->variables[e->count++] = variable;
}

/* Turns `name == "text"` into a variable of the same length. Returns that length, or 0. */
static size_t take_comparison(expr_t *e, char *p, size_t n, variable_t *variable, arena_t *arena) {
    const char *sign = p + n + strspn(p + n, " ");
    if (!starts_with(sign, "==") && !starts_with(sign, "!="))
        return 0;
    const char *quote = sign + 2 + strspn(sign + 2, " ");
    const char *close = *quote == '"' || *quote == '\'' ? strchr(quote + 1, *quote) : NULL;
    if (!close)
        return 0;
    variable->compared = arena_strndup(arena, quote + 1, (size_t)(close - quote - 1));
    variable->negated = *sign == '!';
    variable->use.numeric = false;
    variable->symbol = arena_own(arena, xprintf("_.%d", e->count));
    size_t length = (size_t)(close + 1 - p);
    memset(p, ' ', length);
    for (size_t i = 0; variable->symbol[i] && i < length; i++)
        p[i] = variable->symbol[i];
    return length;
}

static int take_name(expr_t *e, char *source, size_t at, arena_t *arena, err_t *err) {
    char *p = source + at;
    size_t n = strspn(p, NAME_CHARACTERS), gap = strspn(p + n, " ");
    const char *name = arena_strndup(arena, p, n);
    if (p[n + gap] == '(') {
        if (text_index(name, functions) < 0)
            return location_fail(location_at(e, at), err, "there is no function '%s'; %s", name,
                                 text_hint(name, functions).text);
        p[n + gap] = ' '; /* muparser allows no space before the bracket */
        p[n] = '(';
    } else if (!expr_is_constant(name)) {
        variable_t variable = {.use = {name, location_at(e, at), true}, .symbol = name};
        size_t compared = take_comparison(e, p, n, &variable, arena);
        add_variable(e, variable);
        n = compared ? compared : n;
    }
    return (int)n;
}

/* muparser reads 0 < x < 2 as (0 < x) < 2, which always holds. Returns the second sign, or NULL. */
static const char *find_chain(const char *p) {
    uint64_t compared = 0; /* a bit for each depth of brackets, the innermost first */
    for (; *p; p++) {
        if (*p == '(' || *p == ')')
            compared = *p == '(' ? compared << 1 : compared >> 1;
        else if (strchr("&|?:,", *p))
            compared &= ~1ULL;
        else if (strchr("<>=!", *p)) {
            if (compared & 1)
                return p;
            compared |= 1;
            p += p[1] == '=';
        }
    }
    return NULL;
}

/* Finds the variables, and refuses what muparser would accept with a surprising meaning. */
static int scan(expr_t *e, char *source, arena_t *arena, err_t *err) {
    int depth = 0;
    for (size_t at = 0; source[at];) {
        char *p = source + at, *end = p + 1;
        if (isalpha((unsigned char)*p) || *p == '_') {
            int n = take_name(e, source, at, arena, err);
            if (n < 0)
                return -1;
            end = p + n;
        } else if (number_span(p) && *p != '-' && *p != '+')
            end = p + number_span(p);
        else if (strchr("=<>!", *p) && p[1] == '=')
            end++;
        else if (*p == '=')
            return location_fail(location_at(e, at), err,
                                 "an expression cannot assign; write == to compare");
        else if (*p == ',' && depth == 0)
            return location_fail(location_at(e, at), err,
                                 "unexpected ','; the decimal mark is a point");
        else if (*p == '*' && p[1] == '*')
            return location_fail(location_at(e, at), err, "write ^ for a power");
        else if (*p == '"' || *p == '\'')
            return location_fail(
                location_at(e, at), err,
                "text can only stand alone, or be compared as in name == \"text\"");
        else if (isspace((unsigned char)*p))
            *p = ' ';
        else
            depth += (*p == '(') - (*p == ')');
        at = (size_t)(end - source);
    }
    return 0;
}

static int start_parser(expr_t *e, const char *source, err_t *err) {
    muParserHandle_t parser = e->parser = mupCreate(muBASETYPE_FLOAT);
    mupDefineNameChars(parser, NAME_CHARACTERS);
    mupDefineConst(parser, "pi", M_PI);
    mupDefineConst(parser, "_pi", M_PI);
    mupDefineFun1(parser, "log", log, true);
    mupDefineFun1(parser, "floor", floor, true);
    mupDefineFun1(parser, "ceil", ceil, true);
    mupDefineFun2(parser, "mod", fmod, true);
    for (int i = 0; i < e->count; i++)
        mupDefineVar(parser, e->variables[i].symbol, &e->variables[i].number);
    mupSetExpr(parser, source);
    mupEval(parser);
    if (!mupError(parser))
        return 0;
    int position = mupGetErrorPos(parser);
    const char *message = mupGetErrorMsg(parser), *tail = strstr(message, " found at position");
    if (!tail)
        tail = strstr(message, " at position");
    return location_fail(location_at(e, position < 0 ? 0 : (size_t)position), err,
                         "cannot read the expression '%s': %.*s; check its operators and brackets",
                         e->text, tail ? (int)(tail - message) : 200, message);
}

static bool take_constant(expr_t *e, arena_t *arena) {
    const char *text = e->text;
    size_t n = strlen(text);
    if ((*text == '"' || *text == '\'') && strchr(text + 1, *text) == text + n - 1)
        e->constant.text = arena_strndup(arena, text + 1, n - 2);
    return e->constant.text ||
           (!strpbrk(text + 1, "+-dDqQ") && number_parse(text, &e->constant.number));
}

static int compile(expr_t *e, arena_t *arena, err_t *err) {
    if (!*e->text)
        return location_fail(e->location, err,
                             "the expression is empty; write a name or a formula");
    if (strlen(e->text) > MAX_EXPRESSION_BYTES)
        return location_fail(
            e->location, err,
            "the expression is longer than the limit of %d characters; split it with 'derived'",
            MAX_EXPRESSION_BYTES);
    if (take_constant(e, arena))
        return 0;
    char *source = arena_own(arena, xstrdup(e->text));
    if (scan(e, source, arena, err) < 0)
        return -1;
    const char *chain = find_chain(source);
    if (chain)
        return location_fail(location_at(e, (size_t)(chain - source)), err,
                             "comparisons cannot be chained; write a < b && b < c");
    if (e->count != 1 || !streq(e->variables[0].symbol, e->text))
        return start_parser(e, source, err);
    e->variables[0].use.numeric = false;
    return 0;
}

expr_t *expr_compile(const char *text, size_t length, location_t location, arena_t *arena,
                     err_t *err) {
    expr_t *e = arena_adopt(arena, xcalloc(1, sizeof *e), release);
    char *copy = arena_strndup(arena, text, length);
    e->text = text_trim(copy);
    e->location = location_advance(location, text, (size_t)(e->text - copy));
    return compile(e, arena, err) < 0 ? NULL : e;
}

int expr_eval(const expr_t *e, lookup_fn *lookup, void *context, value_t *value, err_t *err) {
    *value = e->constant;
    for (int i = 0; i < e->count; i++) {
        variable_t *v = &e->variables[i];
        if (!lookup(context, v->use.name, value))
            return errf(err, "'%s' has no value", v->use.name);
        if (v->use.numeric && value->text)
            return errf(err, "'%s' is the text '%s', so '%s' cannot be calculated", v->use.name,
                        value->text, e->text);
        v->number = v->compared ? streq(value->text ? value->text : number_text(value->number).text,
                                        v->compared) != v->negated
                                : value->number;
    }
    if (e->parser)
        *value = (value_t){.number = mupEval(e->parser)};
    return e->parser && mupError(e->parser)
               ? errf(err, "'%s' cannot be calculated: %s", e->text, mupGetErrorMsg(e->parser))
               : 0;
}

int expr_number(const expr_t *e, lookup_fn *lookup, void *context, double *number, err_t *err) {
    value_t value;
    if (expr_eval(e, lookup, context, &value, err) < 0)
        return -1;
    if (value.text)
        return errf(err, "'%s' is the text '%s', not a number", e->text, value.text);
    *number = value.number;
    return isfinite(*number) ? 0 : errf(err, "'%s' is not a finite number", e->text);
}

const char *expr_text(const expr_t *e) {
    return e->text;
}

location_t expr_location(const expr_t *e) {
    return e->location;
}

bool expr_is_parsed(const expr_t *e) {
    return e->parser;
}

int expr_name_count(const expr_t *e) {
    return e->count;
}

expr_name_t expr_name(const expr_t *e, int index) {
    return e->variables[index].use;
}
