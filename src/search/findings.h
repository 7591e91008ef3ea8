/* What the stages of a search find out, for later stages and for the report. */
#ifndef TASKFARM_SEARCH_FINDINGS_H
#define TASKFARM_SEARCH_FINDINGS_H

#include "data/number.h"
#include "infer/estimate.h"
#include "infer/posterior.h"
#include "search/leaders.h"
#include "search/uncertainty/analysis.h"

/* Owns its arrays. Zeroed, there is none. */
typedef struct {
    long model;
    value_t *values; /* as proposed */
    outcome_t outcome;
} known_model_t;

void known_model_set(known_model_t *known, const project_t *project, long model,
                     const value_t *values, const outcome_t *outcome);
void known_model_clear(known_model_t *known);

/* What all models show of a named output, and of a constraint on outputs. */
typedef struct {
    precision_t precision;
    double first;
    bool varies;
} output_seen_t;

typedef struct {
    double largest_excess; /* in size */
    double least_breaking; /* the least objective of the models that break it */
    double first_excess;
    long models;
    bool was_kept;
    bool is_smooth; /* some excess has differed from the first by other than a small whole number */
} constraint_seen_t;

/* Owns all that it points to. */
typedef struct {
    known_model_t best;    /* of all that have finished; a method may read it only as it begins */
    known_model_t *minima; /* best first */
    int minimum_count;
    bool is_local;        /* the search has not looked for any but the first */
    bool has_chosen_best; /* some other model may have a lower objective */
    leaders_t leaders;
    strings_t outputs;           /* see search_outputs */
    output_seen_t *outputs_seen; /* for each; NULL before the first model, as is the next */
    constraint_seen_t *constraints_seen;
    double noise;         /* the relative noise that the calculator has been shown to have */
    bool cut_short;       /* by the budget */
    bool beside_failures; /* the search has ended at the edge of models that fail */

    /* These hold only around the present minimum. */
    linearization_t linearization;
    analysis_t *analysis;    /* see findings_analysis */
    double nonlinearity;     /* the share by which the linear errors are off */
    strings_t bent_outputs;  /* those whose intervals do not hold */
    estimate_t *intervals;   /* see findings_intervals */
    buf_t profiles, samples; /* as in artefacts_t */
    posterior_check_t posterior;
} findings_t;

void findings_clear(findings_t *findings);
/* Forgets all that rests on the linearization, which is about to change. */
void findings_forget_errors(findings_t *findings);

void findings_see_outputs(findings_t *findings, const residuals_t *residuals);
/* The most by which printing has changed an output of a model; 0 for a constant one. */
double findings_output_rounding(const findings_t *findings, const residuals_t *residuals,
                                int output);
/* The same for an output by its name, relative to its value; 0 if there is no such output. */
double findings_output_noise(const findings_t *findings, const residuals_t *residuals,
                             const char *name);
void findings_see_constraints(findings_t *findings, const project_t *project,
                              const outcome_t *outcome);
/* Whether a constraint on outputs seems to be on a flag or a count, which shows no way to its edge.
 */
bool findings_is_stepped(const findings_t *findings, int constraint);
/* Whether a model breaks such a constraint, which another has kept. */
bool findings_breaks_stepped(const findings_t *findings, const project_t *project,
                             const outcome_t *outcome);
/* Whether the best model is near the edge of a constraint on outputs, beyond which a better one has
 * been seen. A Jacobian tells more exactly. */
bool findings_is_held_back(const findings_t *findings, int constraint);

/* `same` is the index of the known minimum that this model is in, or -1 for a new one. */
void findings_add_minimum(findings_t *findings, const project_t *project,
                          const known_model_t *model, int same);
/* The index of the known minimum that is within a share of the parameters' sizes, or -1. */
int findings_minimum_near(const findings_t *findings, const space_t *space, const value_t *values);

/* That of the linearization, which must be known. It is made at the first call. */
analysis_t *findings_analysis(findings_t *findings, const project_t *project);
/* What a profile or the posterior says of each parameter, then each derived value, and then each
 * output; a profile leaves the value unknown. They too are made at the first call. */
estimate_t *findings_intervals(findings_t *findings, const project_t *project);

#endif
