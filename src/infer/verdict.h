/* What speaks against a fit, in plain words and with what to do about it.
 *
 * To add a warning, write a test in verdict.c and list it there. If it needs more evidence, add
 * that here; search/uncertainty/evidence.c gathers it. Zeroed evidence draws no warning. */
#ifndef TASKFARM_INFER_VERDICT_H
#define TASKFARM_INFER_VERDICT_H

#include "infer/chi2.h"
#include "util/buf.h"

/* A linear error that is off by this share does not hold. */
#define NOTABLE_NONLINEARITY 0.15
/* Noise of the calculator beyond this moves chi-square by over 1; see `calculator_noise`. */
#define MISLEADING_NOISE 0.5
/* A neighbouring value fits as well if chi-square is higher by less than this. */
#define NEIGHBOUR_RISE 4.0

typedef struct {
    const char *name;
    double points;
    chi2_t chi2; /* its own, without what a loss deals with; zeroed if its level is fitted */
    bool has_deviations, expects_negative_counts;
    double correlation; /* of neighbouring residuals; 0 if the errors allow for that */
    bool has_pattern;   /* that is too smooth for noise */
    bool is_correlated; /* beyond doubt */
    bool is_cumulative; /* its values are whole numbers that never fall */
    bool is_outweighed; /* the weights count other scans far more than their noise deserves */
    /* The few neighbours that stand out most: by how many deviations, and where. */
    double spike, spike_chance;
    const char *spike_place;
    bool is_inverted, must_be_upright;
} scan_evidence_t;

/* Of a parameter, a derived value or an output. */
typedef struct {
    const char *name;
    const char *bound;  /* "lower" or "upper", if the best model is on one */
    double limit;       /* the end of its interval on the other side; or NaN */
    double limit_error; /* its distance from the value */
    bool spans_a_turn;  /* its bounds do, as those of an angle */
    bool is_profiled;
    bool has_pole; /* within the errors; it then has no values between these */
    double gap[2];
    const char *open;    /* "lower" or "upper", if the data give it no such limit */
    double undefined;    /* the share of its draws that have no value */
    int group;           /* above 0 if it is undetermined; the same for those that are entangled */
    bool lacks_interval; /* that `uncertainty` asks for */
    bool lacks_digits;   /* for an error */
    bool bends;          /* too much for its linear error, or for its surrogate */
    bool misses_profile; /* it keeps a linear error, but depends on a lopsided profile */
} quantity_evidence_t;

/* A prior or an observation, and by how many deviations all else contradicts it. */
typedef struct {
    const char *name;
    bool is_prior;
    double deviations;
    int among; /* how many were looked at */
} conflict_t;

/* An integer or a choice, and how much higher chi-square is for a neighbouring value. */
typedef struct {
    const char *name, *value;
    double rise;
    bool is_the_rival; /* whose rise is exact */
} neighbour_t;

/* The parameter that a known flaw of the fit has moved most, and by how many errors. */
typedef struct {
    const char *name;
    double errors;
} shift_t;

/* Borrows what it points to. */
typedef struct {
    bool has_errors, are_linear;
    bool is_short_of_minimum; /* or it is not known how far that is */
    bool has_looked_further;  /* for other minima */

    /* chi2 is NaN unless all data have deviations. `forgiven` is the part that a loss deals with.
     */
    double points, independent, freedom, chi2, forgiven;
    double chi2_independent; /* as in chi2_t */
    double chi2_excess;      /* of its variance, over twice the degrees of freedom */
    bool is_widened;         /* the errors allow for a chi-square that is too high */
    bool fits_noise;         /* parameters of s, so chi-square cannot be too low */
    conflict_t conflict;
    bool is_exact;      /* the residuals are too small to tell of the model */
    bool is_arithmetic; /* they are no noise at all */
    const scan_evidence_t *scans;
    int scan_count;
    const quantity_evidence_t *quantities;
    int quantity_count;
    shift_t rfactor_bias;

    /* What the estimated error of interpolating does to the parameters, and adds to chi-square. */
    shift_t interpolation_bias;
    double interpolation_chi2;
    const char *coarsest_scan;
    bool coarsest_is_broadened;

    /* The calculator's noise, over the change of the curves by one error. */
    double calculator_noise;
    bool is_all_calculator_noise; /* so are the residuals, which leaves nothing to be desired */
    bool noise_hides_rise;        /* that a profile would follow */
    double nonlinearity;          /* the share by which the linear errors are off */

    const char *const *active_constraints;
    int active_count;
    bool is_beside_failures, is_infeasible;
    long failures; /* among the models of a profile or a posterior */
    neighbour_t neighbour;

    bool has_rival, rival_could_share; /* in a posterior */
    long rival_model;
    const char *rival_name; /* of the parameter in which it differs most; may be NULL */
    double rival_value;
    double rival_rise; /* of chi-square */

    bool has_posterior, posterior_held, is_improper;
    long posterior_models;
    double posterior_error;
} evidence_t;

/* Appends the members `warnings`, `advice` and `undetermined` to an open JSON object. */
void verdict_write(const evidence_t *evidence, buf_t *out);

#endif
