#include "search/numeric/errors.h"

#include <math.h>

#include "search/numeric/vector.h"

/* The relative error of the slopes along the cheap parameters. */
static const double SLOPE_ERROR = 1e-7;

/* Of the searched parameters, and then the fitted ones. */
typedef struct {
    int count;
    double *inverse; /* of J'J */
    const parameter_t **parameters;
    arena_t arena;
} covariance_t;

static jacobian_t add_cheap_columns(const errors_t *e, arena_t *arena) {
    const residuals_t *r = &e->at->residuals;
    int searched = e->jacobian->columns;
    jacobian_t whole;
    jacobian_init(&whole, (int)(r->count - r->passengers), searched + (int)r->passengers, arena);
    for (int i = 0; i < whole.columns; i++) {
        const double *from = i < searched ? jacobian_plain_column(e->jacobian, i)
                                          : r->slopes + (size_t)(i - searched) * r->count;
        vector_copy(whole.rows, from, jacobian_plain_column(&whole, i));
    }
    return whole;
}

/* Adds D times the rows of p to those of u, and then likewise the columns. */
static void turn_to_cheap(const errors_t *e, covariance_t *c) {
    const residuals_t *r = &e->at->residuals;
    int searched = e->jacobian->columns;
    int n = c->count;
    size_t first_passenger = r->count - r->passengers;
    for (int pass = 0; pass < 2; pass++) {
        int across = pass == 0 ? n : 1;
        int along = pass == 0 ? 1 : n;
        for (int u = searched; u < n; u++) {
            for (int p = 0; p < searched; p++) {
                const double *rates = jacobian_plain_column(e->jacobian, p) + first_passenger;
                for (int k = 0; k < n; k++)
                    c->inverse[u * across + k * along] +=
                        rates[u - searched] * c->inverse[p * across + k * along];
            }
        }
    }
}

static void name_parameters(const errors_t *e, covariance_t *c) {
    const model_spec_t *model = &e->context->project->model;
    c->parameters = arena_calloc(&c->arena, (size_t)c->count, sizeof(parameter_t *));
    int count = 0;
    for (; count < e->jacobian->columns; count++)
        c->parameters[count] = space_parameter(&e->context->space, count);
    for (int i = 0; i < model->parameter_count && count < c->count; i++)
        if (model->parameters[i].kind == PARAMETER_FITTED)
            c->parameters[count++] = &model->parameters[i];
}

static void find_covariance(const errors_t *e, covariance_t *c) {
    *c = (covariance_t){0};
    jacobian_t whole = add_cheap_columns(e, &c->arena);
    c->count = whole.columns;
    c->inverse = arena_calloc(&c->arena, (size_t)c->count * (size_t)c->count, sizeof(double));
    name_parameters(e, c);

    bool *dead = arena_calloc(&c->arena, (size_t)c->count, sizeof *dead);
    for (int i = 0; i < c->count; i++) {
        if (i < e->jacobian->columns)
            dead[i] = e->dead[i];
        else
            dead[i] = vector_length(whole.rows, jacobian_plain_column(&whole, i)) == 0;
    }
    double tolerance = e->at->residuals.passengers ? fmax(e->tolerance, SLOPE_ERROR) : e->tolerance;
    jacobian_invert(&whole, dead, tolerance, c->inverse);
    turn_to_cheap(e, c);
}

bool errors_are_undetermined(const errors_t *e) {
    covariance_t c;
    find_covariance(e, &c);
    bool undetermined = isnan(c.inverse[0]);
    arena_clear(&c.arena);
    return undetermined;
}

static void write_errors(const errors_t *e, const covariance_t *c, buf_t *out) {
    double variance = residuals_variance(&e->at->residuals, e->context->project, c->count);
    for (int i = 0; i < c->count; i++) {
        double error = sqrt(variance * c->inverse[i * c->count + i]);
        if (i < e->jacobian->columns && c->parameters[i]->log)
            error *= exp(e->x[i]);
        json_put_number(out, c->parameters[i]->name, error);
    }
}

static double correlation(int n, const double *inverse, int a, int b) {
    /* The product of two roots would miss 1 by rounding. */
    if (a == b)
        return inverse[a * n + b] / inverse[a * n + a];
    return inverse[a * n + b] / (sqrt(inverse[a * n + a]) * sqrt(inverse[b * n + b]));
}

static void write_correlations(const covariance_t *c, buf_t *out) {
    for (int a = 0; a < c->count; a++) {
        json_put_raw(out, c->parameters[a]->name, "{");
        for (int b = 0; b < c->count; b++)
            json_put_number(out, c->parameters[b]->name, correlation(c->count, c->inverse, a, b));
        buf_putc(out, '}');
    }
}

void errors_report(const errors_t *e) {
    buf_t *out = &e->context->fit;
    covariance_t c;
    find_covariance(e, &c);
    buf_cut(out, 0);
    buf_puts(out, "{\"errors\":{");
    write_errors(e, &c, out);
    buf_puts(out, "},\"correlations\":{");
    write_correlations(&c, out);
    buf_puts(out, "}}");
    arena_clear(&c.arena);
}
