/* muparser does the arithmetic. Before it sees an expression, a copy of the text (the `source`) is
 * scanned for names and for mistakes, and rewritten where muparser is too strict or knows no text.
 * The rewriting keeps the length, so that an offset in the source is one in the user's text too.
 *
 * muparser's optimiser, which its C interface cannot turn off, turns (n-1)/3 into n*(1/3) - 1/3,
 * and cuts constants to whole numbers in && and ||. So the source is only checked as it is; for
 * calculating, each variable is hidden in a function, and so is each number if there is such logic.
 */
#include "lang/expr.h"

#include <ctype.h>
#include <math.h>
#include <muParserDLL.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/bounds.h"
#include "data/number.h"
#include "util/text.h"

#define NAME_CHARACTERS "0123456789_.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HIDING_FUNCTION "_."
#define COMPARISON_SIGNS "<>=!"

/* muparser's messages may quote the whole expression, which ours shows already. */
enum { MAX_PARSER_MESSAGE_BYTES = 200 };

typedef struct {
    expr_name_t use;
    const char *symbol;   /* what muparser calls it */
    const char *compared; /* if not NULL, the variable tells whether the name is this text */
    bool negated;         /* the comparison is != */
    double number;        /* muparser reads the value from here */
} variable_t;

struct expr {
    const char *text;
    location_t location;
    value_t constant;
    muParserHandle_t parser; /* NULL for a constant or a plain name */
    variable_t *variables;
    int count;
    pthread_mutex_t mutex; /* guards the parser and the variables' numbers */
};

static const char *const functions[] = {
    "abs", "acos", "acosh", "asin",  "asinh", "atan", "atan2", "atanh", "avg",  "ceil",
    "cos", "cosh", "exp",   "floor", "ln",    "log",  "log10", "log2",  "max",  "min",
    "mod", "rint", "sign",  "sin",   "sinh",  "sqrt", "sum",   "tan",   "tanh", NULL};

static const char *const constants[] = {"pi", "_pi", "_e", NULL};

bool expr_is_constant(const char *word) {
    return text_index(word, constants) >= 0;
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

static location_t location_at(const expr_t *expr, size_t offset) {
    return location_advance(expr->location, expr->text, offset);
}

static void release(void *object) {
    expr_t *expr = object;
    if (expr->parser)
        mupRelease(expr->parser);
    pthread_mutex_destroy(&expr->mutex);
    free(expr->variables);
    free(expr);
}

static void add_variable(expr_t *expr, variable_t variable) {
    for (int i = 0; i < expr->count; i++) {
        if (streq(expr->variables[i].symbol, variable.symbol))
            return;
    }
    expr->variables = xgrow(expr->variables, (size_t)expr->count, sizeof variable);
    expr->variables[expr->count++] = variable;
}

/* If the variable's name at `p` starts `name == "text"`, overwrites all that with a new symbol for
 * the comparison's truth. Returns the length of the comparison, or else that of the name. */
static size_t take_comparison(const expr_t *expr, char *p, variable_t *variable, arena_t *arena) {
    size_t name_length = strlen(variable->use.name);
    const char *sign = p + name_length;
    sign += strspn(sign, " ");
    if (!starts_with(sign, "==") && !starts_with(sign, "!="))
        return name_length;

    const char *open = sign + strlen("==");
    open += strspn(open, " ");
    if (!is_quote(*open))
        return name_length;
    const char *close = strchr(open + 1, *open);
    if (!close)
        return name_length;

    variable->compared = arena_strndup(arena, open + 1, (size_t)(close - open - 1));
    variable->negated = *sign == '!';
    variable->use.numeric = false;
    variable->symbol = arena_own(arena, xprintf("_.%d", expr->count));

    size_t length = (size_t)(close + 1 - p);
    memset(p, ' ', length);
    memcpy(p, variable->symbol, strnlen(variable->symbol, length));
    return length;
}

/* Reads the function, constant or variable at `at`. Returns how far to move on, or -1. */
static int take_name(expr_t *expr, char *source, size_t at, arena_t *arena, err_t *err) {
    char *p = source + at;
    size_t length = strspn(p, NAME_CHARACTERS);
    const char *name = arena_strndup(arena, p, length);

    char *next = p + length + strspn(p + length, " ");
    if (*next == '(') {
        if (text_index(name, functions) < 0)
            return location_fail(location_at(expr, at), err, "there is no function '%s'; %s", name,
                                 text_hint(name, functions).text);
        /* muparser allows no space before the bracket. */
        *next = ' ';
        p[length] = '(';
        return (int)length;
    }
    if (expr_is_constant(name))
        return (int)length;

    variable_t variable = {
        .use = {.name = name, .location = location_at(expr, at), .numeric = true},
        .symbol = name,
    };
    length = take_comparison(expr, p, &variable, arena);
    add_variable(expr, variable);
    return (int)length;
}

/* The length of the unsigned number or two-character comparison at `p`, or 0. */
static size_t long_token_length(const char *p) {
    if (strchr(COMPARISON_SIGNS, *p) && p[1] == '=')
        return 2;
    if (*p == '-' || *p == '+')
        return 0;
    return number_span(p);
}

/* What is wrong with a sign that muparser would misread or explain badly; NULL if nothing is. */
static const char *mistake_at(const char *p, int depth) {
    if (*p == '=')
        return "an expression cannot assign; write == to compare";
    if (*p == ',' && depth == 0)
        return "unexpected ','; the decimal mark is a point";
    if (starts_with(p, "**"))
        return "write ^ for a power";
    if (is_quote(*p))
        return "text can only stand alone, or be compared as in name == \"text\"";
    return NULL;
}

/* Finds the variables, refuses mistakes, and rewrites the source for muparser. */
static int scan(expr_t *expr, char *source, arena_t *arena, err_t *err) {
    int depth = 0;
    size_t at = 0;
    while (source[at]) {
        char *p = source + at;
        if (isalpha((unsigned char)*p) || *p == '_') {
            int taken = take_name(expr, source, at, arena, err);
            if (taken < 0)
                return -1;
            at += (size_t)taken;
            continue;
        }

        size_t length = long_token_length(p);
        if (length > 0) {
            at += length;
            continue;
        }

        const char *mistake = mistake_at(p, depth);
        if (mistake)
            return location_fail(location_at(expr, at), err, "%s", mistake);
        if (isspace((unsigned char)*p))
            *p = ' ';
        else if (*p == '(')
            depth++;
        else if (*p == ')')
            depth--;
        at++;
    }
    return 0;
}

/* muparser reads 0 < x < 2 as (0 < x) < 2, which always holds. Returns the second sign, or NULL. */
static const char *find_chain(const char *p) {
    /* A stack of bits, one for each open bracket: whether the operand there has compared yet. */
    const uint64_t innermost = 1;
    uint64_t compared = 0;
    for (; *p; p++) {
        if (*p == '(') {
            compared <<= 1;
        } else if (*p == ')') {
            compared >>= 1;
        } else if (strchr("&|?:,", *p)) {
            compared &= ~innermost;
        } else if (strchr(COMPARISON_SIGNS, *p)) {
            if (compared & innermost)
                return p;
            compared |= innermost;
            if (p[1] == '=')
                p++;
        }
    }
    return NULL;
}

static int explain_parser_error(const expr_t *expr, err_t *err) {
    int position = mupGetErrorPos(expr->parser);
    if (position < 0)
        position = 0;

    /* The caret shows the position, so the message is cut before it. */
    const char *message = mupGetErrorMsg(expr->parser);
    const char *tail = strstr(message, " found at position");
    if (!tail)
        tail = strstr(message, " at position");
    int shown = tail ? (int)(tail - message) : MAX_PARSER_MESSAGE_BYTES;

    return location_fail(location_at(expr, (size_t)position), err,
                         "cannot read the expression '%s': %.*s; check its operators and brackets",
                         expr->text, shown, message);
}

static muParserHandle_t make_parser(const expr_t *expr, const char *source) {
    muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
    mupDefineNameChars(parser, NAME_CHARACTERS);

    /* muparser lacks some of these, and the others differ between its versions and builds. */
    mupDefineConst(parser, "pi", M_PI);
    mupDefineConst(parser, "_pi", M_PI);
    mupDefineFun1(parser, "log", log, true);
    mupDefineFun1(parser, "floor", floor, true);
    mupDefineFun1(parser, "ceil", ceil, true);
    mupDefineFun2(parser, "mod", fmod, true);

    for (int i = 0; i < expr->count; i++)
        mupDefineVar(parser, expr->variables[i].symbol, &expr->variables[i].number);
    mupSetExpr(parser, source);
    return parser;
}

static double unchanged(double x) {
    return x;
}

static double round_halves_up(double x) {
    return x - floor(x) >= 0.5 ? ceil(x) : floor(x);
}

static double sign(double x) {
    return isnan(x) ? x : (x > 0) - (x < 0);
}

static double smallest(const double *values, int count) {
    double least = values[0];
    for (int i = 1; i < count; i++)
        if (values[i] < least || isnan(values[i]))
            least = values[i];
    return least;
}

static double largest(const double *values, int count) {
    double most = values[0];
    for (int i = 1; i < count; i++)
        if (values[i] > most || isnan(values[i]))
            most = values[i];
    return most;
}

static void hide_operands(const char *source, buf_t *out) {
    bool has_logic = strpbrk(source, "&|") != NULL;
    while (*source) {
        bool is_name = isalpha((unsigned char)*source) || *source == '_';
        size_t length = is_name ? strspn(source, NAME_CHARACTERS) : long_token_length(source);
        bool is_number = !is_name && length > 0 && !strchr(COMPARISON_SIGNS, *source);
        if (length == 0)
            length = 1;
        if (is_name ? source[length] != '(' : is_number && has_logic)
            buf_printf(out, HIDING_FUNCTION "(%.*s)", (int)length, source);
        else
            buf_add(out, source, length);
        source += length;
    }
}

static void make_exact(const expr_t *expr, const char *source) {
    muParserHandle_t parser = expr->parser;
    mupDefineFun1(parser, HIDING_FUNCTION, unchanged, false);
    mupDefineFun1(parser, "rint", round_halves_up, true);
    mupDefineFun1(parser, "sign", sign, true);
    mupDefineMultFun(parser, "min", smallest, true);
    mupDefineMultFun(parser, "max", largest, true);
    mupDefineFun1(parser, "log2", log2, true);
    mupDefineFun1(parser, "log10", log10, true);
    mupDefineFun1(parser, "asinh", asinh, true);
    mupDefineFun1(parser, "acosh", acosh, true);
    mupDefineFun1(parser, "atanh", atanh, true);
    buf_t hidden = {0};
    hide_operands(source, &hidden);
    mupSetExpr(parser, hidden.data);
    buf_free(&hidden);
}

static int start_parser(expr_t *expr, const char *source, err_t *err) {
    expr->parser = make_parser(expr, source);

    /* muparser reads an expression only when it first evaluates it. */
    mupEval(expr->parser);
    if (mupError(expr->parser))
        return explain_parser_error(expr, err);
    make_exact(expr, source);
    return 0;
}

/* Whether the whole expression is one quoted text or one number, which becomes its constant. */
static bool take_constant(expr_t *expr, arena_t *arena) {
    const char *text = expr->text;
    size_t length = strlen(text);
    if (is_quote(*text) && strchr(text + 1, *text) == text + length - 1) {
        expr->constant.text = arena_strndup(arena, text + 1, length - 2);
        return true;
    }

    /* Fortran's forms are no numbers here: 0.5-104 is a difference. */
    bool may_be_fortran = strpbrk(text + 1, "+-dDqQ") != NULL;
    return !may_be_fortran && number_parse(text, &expr->constant.number);
}

static int compile(expr_t *expr, arena_t *arena, err_t *err) {
    if (!*expr->text)
        return location_fail(expr->location, err,
                             "the expression is empty; write a name or a formula");
    if (strlen(expr->text) > MAX_EXPRESSION_BYTES)
        return location_fail(
            expr->location, err,
            "the expression is longer than the limit of %d characters; split it with 'derived'",
            MAX_EXPRESSION_BYTES);
    if (take_constant(expr, arena))
        return 0;

    char *source = arena_own(arena, xstrdup(expr->text));
    if (scan(expr, source, arena, err) < 0)
        return -1;
    const char *chain = find_chain(source);
    if (chain)
        return location_fail(location_at(expr, (size_t)(chain - source)), err,
                             "comparisons cannot be chained; write a < b && b < c");

    bool plain_name = expr->count == 1 && streq(expr->variables[0].symbol, expr->text);
    if (plain_name) {
        expr->variables[0].use.numeric = false;
        return 0;
    }
    return start_parser(expr, source, err);
}

expr_t *expr_compile(const char *text, size_t length, location_t location, arena_t *arena,
                     err_t *err) {
    expr_t *expr = arena_adopt(arena, xcalloc(1, sizeof *expr), release);
    pthread_mutex_init(&expr->mutex, NULL);
    char *copy = arena_strndup(arena, text, length);
    expr->text = text_trim(copy);
    expr->location = location_advance(location, text, (size_t)(expr->text - copy));
    if (compile(expr, arena, err) < 0)
        return NULL;
    return expr;
}

static bool reads_as(value_t value, const char *text) {
    if (value.text)
        return streq(value.text, text);
    return streq(number_text(value.number).text, text);
}

/* What muparser is to see for a variable whose name has this value. */
static double number_for(const variable_t *variable, value_t value) {
    if (!variable->compared)
        return value.number;
    bool equal = reads_as(value, variable->compared);
    bool holds = variable->negated ? !equal : equal;
    return holds ? 1 : 0;
}

static int look_up_variable(const expr_t *expr, variable_t *variable, lookup_fn *lookup,
                            void *context, value_t *value, err_t *err) {
    const char *name = variable->use.name;
    if (!lookup(context, name, value))
        return errf(err, "'%s' has no value", name);
    if (variable->use.numeric && value->text)
        return errf(err, "'%s' is the text '%s', so '%s' cannot be calculated", name, value->text,
                    expr->text);
    variable->number = number_for(variable, *value);
    return 0;
}

/* Without a parser, `value` stays: it is the constant, or the value of the only name. */
static int run_parser(const expr_t *expr, value_t *value, err_t *err) {
    if (!expr->parser)
        return 0;
    *value = (value_t){.number = mupEval(expr->parser)};
    if (mupError(expr->parser))
        return errf(err, "'%s' cannot be calculated: %s", expr->text, mupGetErrorMsg(expr->parser));
    return 0;
}

static int evaluate(const expr_t *expr, lookup_fn *lookup, void *context, value_t *value,
                    err_t *err) {
    *value = expr->constant;
    for (int i = 0; i < expr->count; i++)
        if (look_up_variable(expr, &expr->variables[i], lookup, context, value, err) < 0)
            return -1;
    return run_parser(expr, value, err);
}

int expr_eval(const expr_t *expr, lookup_fn *lookup, void *context, value_t *value, err_t *err) {
    expr_t *changing = (expr_t *)expr;
    pthread_mutex_lock(&changing->mutex);
    int rc = evaluate(expr, lookup, context, value, err);
    pthread_mutex_unlock(&changing->mutex);
    return rc;
}

static int take_finite(const expr_t *expr, value_t value, double *number, err_t *err) {
    if (value.text)
        return errf(err, "'%s' is the text '%s', not a number", expr->text, value.text);
    *number = value.number;
    if (!isfinite(*number))
        return errf(err, "'%s' is not a finite number", expr->text);
    return 0;
}

int expr_number(const expr_t *expr, lookup_fn *lookup, void *context, double *number, err_t *err) {
    value_t value;
    if (expr_eval(expr, lookup, context, &value, err) < 0)
        return -1;
    return take_finite(expr, value, number, err);
}

static int evaluate_points(const expr_t *expr, lookup_fn *lookup, void *context,
                           const double *const *columns, size_t count, double *numbers,
                           size_t *failed, err_t *err) {
    value_t value = expr->constant;
    bool varies = false;
    for (int i = 0; i < expr->count; i++) {
        if (columns[i])
            varies = true;
        else if (look_up_variable(expr, &expr->variables[i], lookup, context, &value, err) < 0)
            return -1;
    }

    for (size_t point = 0; point < count; point++) {
        if (point > 0 && !varies) {
            numbers[point] = numbers[0];
            continue;
        }
        for (int i = 0; i < expr->count; i++) {
            if (!columns[i])
                continue;
            value = (value_t){.number = columns[i][point]};
            expr->variables[i].number = number_for(&expr->variables[i], value);
        }
        if (run_parser(expr, &value, err) < 0 ||
            take_finite(expr, value, &numbers[point], err) < 0) {
            if (varies)
                *failed = point;
            return -1;
        }
    }
    return 0;
}

int expr_numbers(const expr_t *expr, lookup_fn *lookup, void *context, const double *const *columns,
                 size_t count, double *numbers, size_t *failed, err_t *err) {
    expr_t *changing = (expr_t *)expr;
    pthread_mutex_lock(&changing->mutex);
    int rc = evaluate_points(expr, lookup, context, columns, count, numbers, failed, err);
    pthread_mutex_unlock(&changing->mutex);
    return rc;
}

const char *expr_text(const expr_t *expr) {
    return expr->text;
}

location_t expr_location(const expr_t *expr) {
    return expr->location;
}

bool expr_is_parsed(const expr_t *expr) {
    return expr->parser != NULL;
}

bool expr_is_multilinear(const expr_t *expr) {
    int names = 0;
    for (const char *p = expr->text; *p;) {
        char *end;
        if (isalpha((unsigned char)*p) || *p == '_') {
            p += strspn(p, NAME_CHARACTERS);
            names++;
        } else if (isdigit((unsigned char)*p) || *p == '.') {
            strtod(p, &end);
            p = end > p ? end : p + 1;
        } else if (strchr(" +-*", *p) ||
                   (*p == '/' && isdigit((unsigned char)p[1 + strspn(p + 1, " ")]))) {
            p++;
        } else {
            return false;
        }
    }
    return names == expr->count;
}

int expr_name_count(const expr_t *expr) {
    return expr->count;
}

expr_name_t expr_name(const expr_t *expr, int index) {
    return expr->variables[index].use;
}
