/* A validated project. It owns everything that it points to.
 *
 * load/ fills it in and identity/ adds the hashes; to all other code it is read-only. Most fields
 * have the name of their key in taskfarm.yaml(5). A `node` is the YAML that a part was read from,
 * for locating errors and for hashing.
 */
#ifndef TASKFARM_PROJECT_PROJECT_H
#define TASKFARM_PROJECT_PROJECT_H

#include <regex.h>

#include "data/id.h"
#include "data/needs.h"
#include "data/positions.h"
#include "lang/template.h"
#include "lang/ynode.h"
#include "project/comparison.h"
#include "project/constraint.h"
#include "project/snapshot.h"
#include "table/table.h"
#include "util/hash.h"
#include "util/interval.h"

typedef enum {
    PARAMETER_CONSTANT,
    PARAMETER_RANGE,
    PARAMETER_CHOICE, /* it has `values` */
    PARAMETER_COLUMN, /* of the model table */
    PARAMETER_FITTED, /* a cheap range in a search: fitted to each model, and not proposed */
} parameter_kind_t;

/* What a change of a parameter calls for, from the least to the most. */
typedef enum {
    COST_UNUSED, /* nothing names it */
    COST_CHEAP,  /* folding and comparing the results again */
    COST_READ,   /* reading the output again */
    COST_RUN,
} cost_t;

typedef struct {
    double mean;
    double s; /* 0 if there is no prior */
    bool log; /* it is normal in the logarithm, and `s` is that of the logarithm */
} prior_t;

typedef struct array array_t; /* see array.h */

typedef struct {
    const char *name;
    location_t location;
    parameter_kind_t kind;
    value_t start;
    bool has_start;     /* otherwise it is the middle of the range, or the first choice */
    double min, max;    /* infinite if left out */
    double step, delta; /* 0 if left out */
    long count;         /* 0 if left out */
    bool integer, log, periodic;
    bool is_file;    /* its values are paths from the project's directory */
    value_t *values; /* the choices, or a table's column */
    size_t value_count;
    prior_t prior;
    const array_t *array; /* that it is an element of; or NULL */
    cost_t cost;
} parameter_t;

typedef struct {
    const char *name;
    const expr_t *expr;
} derived_t;

enum { MAX_OBJECTIVES = 6 };

typedef struct {
    const expr_t *name;
    bool maximize;
} objective_t;

typedef enum { UNCERTAINTY_LINEAR, UNCERTAINTY_PROFILE, UNCERTAINTY_POSTERIOR } uncertainty_t;

typedef struct {
    const ynode_t *node; /* NULL if the project has no `model` */
    const char *mode;
    parameter_t *parameters;
    int parameter_count;
    array_t *arrays;
    int array_count;
    derived_t *derived;
    int derived_count;
    derived_t *of_outputs; /* those of `derived` that name outputs, and count as outputs */
    int of_outputs_count;
    const expr_t **constraints; /* on parameters, as they are written */
    int constraint_count;
    constraint_t *inequalities; /* those parts of them, between their &&, that have an excess */
    int inequality_count;
    /* The parts of those that name an output value, and so can be judged only afterwards. */
    constraint_t *output_constraints;
    int output_constraint_count;
    bool *constraint_waits;  /* per constraint: it names a fitted parameter; or NULL */
    int fitted_count;        /* of the parameters */
    const expr_t *objective; /* NULL for the default */
    objective_t objectives[MAX_OBJECTIVES]; /* the first is also that one */
    int objective_count;
    bool maximize, reproducible, polish, warm, plain_errors;
    long budget;      /* 0 if there is none */
    double noise;     /* 0 if it is not known */
    double tolerance; /* in chi-square */
    uncertainty_t uncertainty;
    bool lines; /* the file holds a command per line, and is no table */
    const char *file, *sampler;
    bool draws_evenly; /* its study is a sample of release 0.2.0, which ignored the priors */
    size_t rows;       /* of the table */
    long seed;
    bool seeds_by_id; /* two models are equal, and their replicas are not to be */
    long population;  /* 0 for the mode's default */
    char **command;   /* of an external search, or NULL */
} model_spec_t;

typedef enum {
    OUTPUT_DEFAULT, /* none of `format`, `columns` and `values` is given */
    OUTPUT_NUMBER,
    OUTPUT_JSON,
    OUTPUT_COLUMNS,
    OUTPUT_VALUES,
} output_kind_t;

/* An entry of `output.values`: a regular expression whose one group is the number. */
typedef struct {
    const char *name, *source;
    regex_t regex;
    bool is_text;
} pattern_t;

typedef struct {
    output_kind_t kind;
    const template_t *file; /* NULL for standard output */
    const ynode_t *node;    /* NULL if it is left out */
    table_form_t form;
    column_t *columns;
    int column_count;
    const expr_t *where; /* NULL if it is left out, or is still a template */
    /* Where these settings hold {{ }}, their templates; else NULL. */
    const template_t *after, *until, *where_template;
    const template_t **headers; /* per column */
    pattern_t *patterns;
    int pattern_count;
    bool own_grid; /* the calculator is told its region's ends, and not the positions */
    bool may_miss; /* nothing that it is told fixes the positions of its rows */
} output_spec_t;

typedef struct {
    const char *name;
    const template_t *template;
} named_template_t;

/* How the tasks use a file of the study, from the least strictly watched to the most. */
typedef enum {
    FILE_OF_SEARCH, /* no task does */
    FILE_OF_TASK,   /* some tasks do, and each looks after its own */
    FILE_NAMED,     /* a command names it where it lies; only watching tells whether it is read */
    FILE_COPIED,    /* they get a copy */
    FILE_REQUIRED,  /* they read or run it where it lies */
} file_use_t;

/* A file or directory that a program's settings name. */
typedef struct {
    const char *name; /* as the project writes it */
    const char *path; /* absolute */
    const char *copy; /* its name in a task's directory, or NULL if it is not copied */
    location_t location;
    file_use_t use;
} dependency_t;

/* An item of `files` or `depends` that is a template, and so names a file for each task. */
typedef struct {
    const template_t *name;
    bool is_copied;
    location_t location;
} file_template_t;

/* Files that the tasks write, which are no inputs: globs for paths below `base`. */
typedef struct {
    const char *base;
    const char **globs;
    int count;
} written_files_t;

/* What the templates that a program, or a scan's tasks, go through refer to. */
typedef struct {
    bool id[LEVELS];
    bool seed;
    bool region;    /* any of region.AXIS.first, last, count and step */
    bool spacing;   /* the count or the step, which take the points to be evenly spaced */
    bool positions; /* every position, in positions_file or in the task's JSON */
} usage_t;

/* What a program sees of its task. */
typedef struct {
    bool all; /* then the rest does not matter */
    /* The names in its templates and its list, such as "x", "scan.angle" and "emitter"; sorted. */
    const char **names;
    int name_count;
    bool names_hosts; /* task.hosts or task.hostfile */
    bool reads_json;  /* so the values count, and not only the text that templates make of them */
    /* Neither `uses` nor `version` says that it leaves the task's file alone. Before version 2, a
     * program could take all its values from there without a word. */
    bool is_assumed;
    usage_t usage;
} uses_t;

#define USES_ADVICE                                                                                \
    "$TASKFARM_TASK, which holds only what is known to be used; write 'uses: all' beside the "     \
    "command, or list there what it reads"

/* How a program's work is carried over from one attempt to the next. */
typedef struct {
    const char **files; /* globs; NULL-terminated; NULL if it has no checkpoints */
    /* The command that continues, like the program's own; without words if that serves. */
    bool shell;
    const template_t **command;
    int argc;
    hash_t identity;
    int signal; /* or 0 */
    double before, every;
} checkpoint_spec_t;

/* A calculator or a prepare step. */
typedef struct {
    const ynode_t *node;
    bool shell; /* the command is one template for sh -c */
    const template_t **command;
    int argc;
    named_template_t *inputs, *env;
    int input_count, env_count;
    dependency_t *dependencies;
    int dependency_count;
    const char **missing; /* words of the command that would be copied, if they named a file */
    int missing_count;
    file_template_t *file_templates;
    int file_template_count;
    bool *uses_file; /* per parameter: it is a file that the program uses; NULL if there is none */
    const char **writes, **ignore; /* globs; NULL-terminated */
    const char *stdin_name;        /* "task", an input's name, or NULL */
    output_spec_t output;
    bool success[256];  /* by exit code */
    bool gives_up[256]; /* likewise: those successes by which it says so */
    needs_t needs;      /* but for those that are templates */
    const template_t *need_templates[NEED_KINDS];
    double stall; /* infinite if left out */
    int retries;
    checkpoint_spec_t checkpoint;
    bool is_mpi;     /* it has `ranks` */
    bool in_project; /* it runs in the project's directory, and not in one per task */
    bool reuse, persistent, backup;
    level_t per;           /* LEVEL_REGION for a calculator */
    bool per_study;        /* then `per` is LEVEL_MODEL */
    const char **produces; /* NULL-terminated; NULL for a calculator */
    uses_t uses;
    hash_t identity; /* of the settings that are the same for each of its runs */
    int index;       /* for project_program */
} program_t;

typedef struct entries entries_t;

/* A scan, a symmetry or an emitter, as formulas and templates see it. */
typedef struct {
    const char *name;
    const expr_t *weight; /* NULL for 1 */
    vars_t vars;
    const template_t **templates; /* per var, NULL for a plain one; or NULL if all are plain */
    const entries_t *emitter;     /* a symmetry's own, or NULL */
} entry_t;

/* The children at the symmetry or emitter level: a list, `count` replicas, or `from` a file. */
struct entries {
    entry_t *items; /* NULL unless it is a list */
    int count;
    const char *from;
    location_t location;
};

typedef struct {
    const ynode_t *node; /* NULL: one slice */
    const char *axis;    /* NULL: the one with the most values */
    long count, size;    /* both 0: auto */
} region_spec_t;

/* So many rows of an own grid are kept on each side of a scan's `crop`. */
enum { CROP_MARGIN = 1000 };

typedef struct {
    const ynode_t *node;
    entry_t entry;
    const entries_t *symmetry, *emitter;
    region_spec_t region;
    const program_t *calculator;
    const output_spec_t *output; /* its own, or else the calculator's */
    bool keeps_printout;         /* its calculations keep what they print, for other readers */

    positions_t positions;           /* no axes: the scan has no curve */
    positions_t asked;               /* of the calculator: `axes` beside `file`, or else the same */
    const double *intensity, *sigma; /* as measured; NULL without them */
    const char *file;                /* of the measurement, as the project names it; or NULL */
    const char *reading;             /* how the file was read, in words */
    size_t gaps;                     /* how many of its rows were left out for one */
    const char *labels[MAX_AXES];    /* for figures: per axis, and of the intensity; or NULL */
    const char *intensity_label;
    bool has_dates[MAX_AXES]; /* the measurement has the axis as dates */
    time_scale_t time;
    shaping_t shaping;
    /* For keeping only what matters of a long table. */
    positions_t unwindowed; /* the positions before `window`; empty without one */
    bool is_cropped;        /* tree/reach.h has found bounds for all own grids of its calculator: */
    interval_t crop;
    modulation_t modulation;
    measurement_t points; /* the measurement after the modulation */
    measurement_t data;   /* what is compared: those, their transform, or Pendry's Y of them */
    scale_kind_t scale;
    int background_terms; /* one more than the degree */
    int line_axis;        /* the one that varies, for a background, a transform and Pendry's Y */
    fourier_t fourier;
    pendry_t pendry;
    rfactor_kind_t rfactor;
    double independent;         /* 0 if it is left out, or is to be estimated */
    bool estimates_independent; /* from the residuals */

    usage_t usage;
} scan_t;

typedef struct {
    const char *name;
    location_t location;
    double value, s;
} observation_t;

typedef enum { KEEP_ALL, KEEP_BEST, KEEP_FAILED } keep_for_t;

typedef struct {
    const char **match; /* NULL-terminated */
    keep_for_t when;
    const template_t *to; /* or NULL */
} keep_rule_t;

typedef struct {
    int best, failed;
    double products; /* in bytes; NaN if it is left out */
    keep_rule_t *rules;
    int rule_count;
} keep_spec_t;

typedef struct {
    int slots;     /* 0 for auto */
    int cores;     /* of a rank; 0 for its share of the host's */
    double memory; /* likewise */
    bool packs;    /* tasks are placed by their needs, and not just by slots */
    bool counts_cores;
    const char **gpus;
    int gpu_count;
    bool join; /* other jobs may join its study, and it may join theirs */
    int spare;
    int max_errors; /* 0 for none */
    double silence;
    const char *scratch;
} workers_spec_t;

/* A limit that is left out is NaN, or 0 for a count. */
typedef struct {
    double time, target;
    long models, tasks, failures;
    const char *finish_file;
    size_t state_size;
} limits_spec_t;

typedef struct {
    arena_t arena;
    snapshot_t *snapshot;
    const ynode_t *root;
    const char *name, *dir;
    int version;        /* 2, or 0 if the file does not say; a stored one may be of version 1 */
    bool stored;        /* it is loaded to show a study's results, so what has run is not refused */
    strings_t warnings; /* from loading */
    model_spec_t model;
    scan_t *scans; /* at least one */
    int scan_count;
    observation_t *observations;
    int observation_count;
    bool measured;     /* some scan has a measurement, or there are observations */
    bool keeps_leaves; /* the emitters' own results are needed after folding */
    program_t *steps;
    int step_count;
    program_t *gather; /* steps for a complete study; only a whole project has them */
    int gather_count;
    workers_spec_t workers;
    limits_spec_t limits;
    keep_spec_t keep;
    written_files_t written; /* what any program `writes` or ignores, for hashing directories */
    const char *state;       /* a JSON object */
    const char *manifest;    /* a line per part of the study: its hash and what it is */
    hash_t fingerprint;      /* of the manifest */
} project_t;

void project_destroy(project_t *project);

/* The steps, and then each scan's calculator. One that several scans have has the first's index. */
int project_program_count(const project_t *project);
const program_t *project_program(const project_t *project, int index);
/* Whether its `env` has this variable. */
bool program_sets_variable(const program_t *program, const char *name);

typedef void template_fn(void *context, const template_t *template);
/* Visits the words of the command, the inputs, the variables of `env` and the names of files. */
void program_each_seen_template(const program_t *program, template_fn *visit, void *context);
/* Visits the output's name, its marks and its headers. */
void output_each_template(const output_spec_t *output, template_fn *visit, void *context);
/* Visits those of both kinds. */
void program_each_template(const program_t *program, template_fn *visit, void *context);

/* Whether a step's products go to a program that runs at a node of this level. */
bool program_follows(const program_t *program, level_t level, const program_t *step);
/* Whether a name is among those that the program uses. */
bool program_uses(const program_t *program, const char *name);

/* What a task of the program needs. `lookup` gives the task's names. */
int program_needs(const program_t *program, lookup_fn *lookup, void *context, needs_t *needs,
                  err_t *err);

/* What templates see of the parameters that are files: for each, its absolute path, NAME.name and
 * NAME.stem. `lookup` gives the parameters' own values. The arena owns the result. */
vars_t project_file_names(const project_t *project, lookup_fn *lookup, void *context,
                          arena_t *arena);

/* Whether the program inherits a locale with a decimal comma. If so, `advice` says what to do. */
bool program_has_comma_locale(const program_t *program, err_t *advice);

static inline bool project_has_front(const project_t *project) {
    return project->model.objective_count > 1;
}

static inline bool project_is_constrained(const project_t *project) {
    return project->model.constraint_count + project->model.output_constraint_count > 0;
}

/* NULL if there is none of that name. */
const parameter_t *project_parameter(const project_t *project, const char *name);
/* Whether there is one, and its scale is log. */
bool project_is_logarithmic(const project_t *project, const char *name);

/* "lower" or "upper"; NULL if the value lies on neither bound. */
const char *parameter_bound_reached(const parameter_t *parameter, double value);

/* Where a key of `model` is, or else `model` itself, for errors. */
location_t project_model_location(const project_t *project, const char *key);

#endif
