#include "load/keys.h"

/* Rows give a name, the forms and the help in this order, and leave out what they do not have. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

const setting_key_t correlation_keys[] = {
    {"over", AS_TEXT | AS_LIST | AS_FILLED,
     "The columns of the elements' table that are their coordinates.",
     .otherwise = "x, y, z and t, or the elements' numbers"},
    {"length", AS_NUMBER | AS_LIST | AS_FILLED,
     "The distance over which elements are alike, for all coordinates or for each.",
     .within = "(0, inf)"},
    {"kind", 0, "How the correlation falls with the distance, from rough fields to smooth ones.",
     .words = "exponential matern32 gaussian", .otherwise = "exponential"},
    {"file", AS_TEXT, "In the place of the other keys: a table with the matrix of correlations."},
    {0},
};

const setting_key_t prior_keys[] = {
    {"mean", AS_NUMBER, "The value that is expected beforehand."},
    {"s", AS_NUMBER, "Its standard deviation.", .within = "(0, inf)"},
    {"factor", AS_NUMBER,
     "In the place of s: the factor by which it may be off; 2 means half to double.",
     .within = "(1, inf)"},
    {"correlation", AS_MAP, "How alike the elements of an array are expected to be.",
     .members = correlation_keys},
    {0},
};

const setting_key_t parameter_keys[] = {
    {"elements", AS_TEXT, "Makes it an array: a count, or a table with a row for each element."},
    {"start", AS_TEXT, "The value from which a search starts.",
     .otherwise = "the middle of the range, or the first choice"},
    {"min", AS_NUMBER, "The lower bound."},
    {"max", AS_NUMBER, "The upper bound."},
    {"step", AS_NUMBER, "The spacing of a grid.", .within = "(0, inf)"},
    {"count", AS_INTEGER, "The number of points of a grid, ends included.", .within = "[1, 1e9]"},
    {"values", AS_TEXT | AS_LIST | AS_FILLED | AS_NEVER_LONE,
     "The numbers or texts to choose from."},
    {"files", AS_TEXT | AS_LIST | AS_FILLED, "A glob, whose matching files are the choices."},
    {"type", 0, "Whether the values are any numbers, whole numbers, or paths of files.",
     .words = "real integer file", .otherwise = "real"},
    {"scale", 0, "Whether it is searched and spaced evenly, or evenly in the logarithm.",
     .words = "linear log", .otherwise = "linear"},
    {"periodic", AS_BOOL, "Whether max is min again, as for a phase.", .otherwise = "false"},
    {"delta", AS_NUMBER, "The first difference step of least-squares.",
     .otherwise = "it follows the digits and the noise of the output", .within = "(0, inf)"},
    {"prior", AS_MAP,
     "What is known of it beforehand: one more measured point in a fit, and what a sample is drawn "
     "from.",
     .members = prior_keys},
    {0},
};

const setting_key_t time_keys[] = {
    {"origin", AS_TEXT, "The date that is 0 on the axis.", .otherwise = "1970-01-01"},
    {"unit", 0, "What the axis counts.", .words = "seconds minutes hours days weeks years",
     .otherwise = "days"},
    {"format", AS_TEXT, "The form of the dates, as for strptime.", .otherwise = "ISO 8601"},
    {0},
};

const setting_key_t layout_keys[] = {
    {"skip", AS_INTEGER, "The number of lines to pass over before the table.", .otherwise = "0",
     .within = "[0, 1e9]"},
    {"after", AS_TEXT, "The table starts after the first line that holds this text."},
    {"until", AS_TEXT, "The table ends before the next line that holds this text."},
    {"delimiter", AS_TEXT, "What separates the cells: comma, semicolon, tab, space or |.",
     .otherwise = "told from the table"},
    {"decimal", 0, "The decimal mark.", .words = "point comma . ,",
     .otherwise = "told from the table"},
    {"encoding", AS_TEXT, "The encoding of the file, by any name of iconv -l.",
     .otherwise = "UTF-8"},
    {"comment", AS_TEXT | AS_LIST, "Lines that start with one of these texts are passed over."},
    {0},
};

const setting_key_t table_keys[] = {
    {.shared = layout_keys},
    {"columns", AS_TEXT | AS_LIST | AS_NAMED | AS_OR_UNNAMED | AS_IDENTIFIED,
     "Which column is which: i is the value, s its deviation, _ is ignored, and any other name is "
     "an axis.",
     .otherwise = "the header"},
    {"missing", AS_TEXT | AS_LIST, "Further marks of a gap, such as -9999."},
    {"where", AS_TEXT, "Only rows in which this expression holds count."},
    {"time", AS_MAP, "How dates become numbers on an axis.", .members = time_keys},
    {0},
};

const setting_key_t model_keys[] = {
    {"mode", 0, "How the models are chosen: a sweep, or a search for the best.",
     .words = "single grid table sample sensitivity global least-squares local cmaes swarm genetic "
              "external",
     .otherwise = "single"},
    {"parameters", AS_TEXT | AS_NAMED | AS_IDENTIFIED,
     "The parameters by name; each is a constant, or a map that says how it varies.",
     .members = parameter_keys},
    {"derived", AS_TEXT | AS_NAMED | AS_IDENTIFIED,
     "Further values by name, as expressions of the parameters."},
    {"constraints", AS_TEXT | AS_LIST, "Expressions that must hold for a model."},
    {"objective", AS_TEXT, "The expression that a search improves.",
     .otherwise = "rfactor, or else the only value"},
    {"objectives", AS_NAMED | AS_FILLED,
     "In the place of objective and goal: several values by name, to be traded against each other.",
     .words = "minimize maximize"},
    {"goal", 0, "Whether the objective is to be low or high.", .words = "minimize maximize",
     .otherwise = "minimize"},
    {"file", AS_TEXT, "For mode table: the file that has a model in each row."},
    {"format", 0, "Whether that file is a table, or has a command on each line.",
     .words = "table lines", .otherwise = "table"},
    {.shared = layout_keys},
    {"seed", AS_INTEGER, "The seed of the search and of the tasks.", .otherwise = "1",
     .within = "[0, 4294967295]"},
    {"population", AS_INTEGER,
     "How many models are proposed at once; for mode sample, how many in all.",
     .otherwise = "a search follows the slots", .within = "[1, 1e6]"},
    {"sampler", 0, "How mode sample spreads its models.", .words = "sobol latin random",
     .otherwise = "sobol"},
    {"reproducible", AS_BOOL, "Whether the order in which results arrive changes no model.",
     .otherwise = "true"},
    {"polish", AS_BOOL, "Whether to refine the best model when the search has ended.",
     .otherwise = "false"},
    {"command", AS_TEXT | AS_LIST | AS_FILLED,
     "For mode external: the program that proposes the models."},
    {"budget", AS_INTEGER, "The models that a search may spend, polish and errors included.",
     .within = "[1, 2147483647]"},
    {"noise", AS_NUMBER, "The relative noise of the calculator, such as 0.001.",
     .otherwise = "measured beside the start", .within = "[0, 1)"},
    {"plain_errors", AS_BOOL,
     "Whether to give the textbook's errors, which do not allow for what the residuals show of the "
     "noise.",
     .otherwise = "false"},
    {"tolerance", AS_NUMBER, "A fit ends when no more than this can be gained in chi-square.",
     .otherwise = "0.01", .within = "[0, inf)"},
    {"warm", AS_BOOL, "Whether to begin from the models of earlier studies.", .otherwise = "false"},
    {"uncertainty", 0, "How the errors of a fit are found.", .words = "linear profile posterior",
     .otherwise = "linear"},
    {0},
};

const setting_key_t output_keys[] = {
    {"file", AS_TEXT, "The file that has the result.", .otherwise = "standard output"},
    {.shared = table_keys},
    {"values", AS_TEXT | AS_NAMED | AS_IDENTIFIED | AS_FILLED,
     "Values by name, each a regular expression whose one group is the number."},
    {"texts", AS_TEXT | AS_NAMED | AS_IDENTIFIED | AS_FILLED,
     "Texts by name, each a regular expression whose one group is the text."},
    {"format", 0, "The result is a number on the last line, or a JSON object.",
     .words = "number json"},
    {0},
};

const setting_key_t checkpoint_keys[] = {
    {"files", AS_TEXT | AS_LIST,
     "Globs for the files that the next attempt finds in its directory."},
    {"command", AS_TEXT | AS_LIST, "Runs in place of the command if there is a checkpoint."},
    {"signal", 0, "Asks the program to write a checkpoint and end.",
     .words = "USR1 USR2 TERM INT HUP SIGUSR1 SIGUSR2 SIGTERM SIGINT SIGHUP"},
    {"before", AS_TEXT, "How long before the time limit the program is suspended.",
     .otherwise = "1m"},
    {"every", AS_TEXT, "How often the checkpoint is also saved while the task runs.",
     .otherwise = "15m"},
    {0},
};

const setting_key_t program_keys[] = {
    {"command", AS_TEXT | AS_LIST | AS_FILLED | AS_NOTHING,
     "The program and its arguments: a list is run directly, a string by sh.", .required = true},
    {"inputs", AS_TEXT | AS_NAMED,
     "Files to write into the task's directory by name, each from a template file."},
    {"files", AS_TEXT | AS_LIST, "Files or directories that each task gets a copy of."},
    {"depends", AS_TEXT | AS_LIST,
     "Further files or directories whose change makes results stale."},
    {"writes", AS_TEXT | AS_LIST,
     "Globs for files that the command names, but that are its outputs."},
    {"ignore", AS_TEXT | AS_LIST,
     "Globs of files, and $NAME for variables, whose change makes no result stale."},
    {"stdin", AS_TEXT, "What the program reads: nothing, task, or a name from inputs.",
     .otherwise = "nothing"},
    {"env", AS_TEXT | AS_NAMED | AS_IDENTIFIED | AS_NOTHING,
     "Environment variables by name, as templates."},
    {"uses", AS_TEXT | AS_LIST,
     "What the program sees of its task: templates, all, or a list of names.",
     .otherwise = "templates, or all for a program that is handed its task"},
    {"success", AS_INTEGER | AS_LIST, "The exit codes that count as success.", .otherwise = "0",
     .within = "[0, 255]"},
    {"cores", AS_INTEGER | AS_TEMPLATE, "The cores of a task, or of each of its ranks.",
     .otherwise = "1", .within = "[1, 1e5]"},
    {"ranks", AS_INTEGER | AS_TEMPLATE, "The ranks of an MPI program; they may span hosts.",
     .otherwise = "1", .within = "[1, 1e5]"},
    {"memory", AS_SIZE | AS_INTEGER | AS_TEMPLATE,
     "The memory of a task, such as 4G; it may be a template.", .within = "[1048576, inf)"},
    {"gpus", AS_NUMBER | AS_TEMPLATE, "The GPUs of a task; below 1, its share of one.",
     .otherwise = "1 with workers.gpus, else 0", .within = "[0, 1e5]"},
    {"timeout", AS_DURATION | AS_TEMPLATE,
     "The time that an attempt may take, such as 15m; it may be a template."},
    {"stall", AS_DURATION, "The time that an attempt may go without output or CPU use."},
    {"checkpoint", AS_MAP, "How the program goes on where an earlier attempt has ended.",
     .members = checkpoint_keys},
    {"retries", AS_INTEGER, "How often a failed task is tried again.", .otherwise = "0",
     .within = "[0, 1000]"},
    {0},
};

const setting_key_t calculator_keys[] = {
    {.shared = program_keys},
    {"directory", 0, "Whether a task runs in an empty directory, or in the project's.",
     .words = "scratch project", .otherwise = "scratch"},
    {"output", AS_MAP, "Where the result is, and how it is read.", .words = "number json",
     .members = output_keys, .otherwise = "a table of the scan's axes and i"},
    {"gave_up", AS_INTEGER | AS_LIST,
     "The exit codes by which a task says that its result is partial, and must not be reused.",
     .within = "[0, 255]"},
    {"reuse", AS_BOOL, "Whether equal tasks share one calculation.", .otherwise = "true"},
    {"persistent", AS_BOOL, "Whether one process answers many tasks, in lines of JSON.",
     .otherwise = "false"},
    {"backup", AS_BOOL, "Whether an idle slot starts a copy of a task that is far overdue.",
     .otherwise = "false"},
    {0},
};

const setting_key_t step_keys[] = {
    {.shared = program_keys},
    {"per", 0, "How often the step runs.", .words = "study model scan symmetry emitter task",
     .otherwise = "model"},
    {"produces", AS_TEXT | AS_LIST, "The files that it makes for the steps and tasks below.",
     .required = true},
    {0},
};

const setting_key_t gather_keys[] = {
    {"command", AS_TEXT | AS_LIST,
     "The program and its arguments, which may name models_file, best_file and output_dir.",
     .required = true},
    {"inputs", AS_TEXT | AS_NAMED,
     "Files to write into its directory by name, each from a template."},
    {"files", AS_TEXT | AS_LIST, "Files or directories that it gets a copy of."},
    {"depends", AS_TEXT | AS_LIST, "Further files or directories whose change makes it run again."},
    {"ignore", AS_TEXT | AS_LIST,
     "Globs of files, and $NAME for variables, whose change does not make it run again."},
    {"env", AS_TEXT | AS_NAMED | AS_IDENTIFIED, "Environment variables by name, as templates."},
    {"success", AS_INTEGER | AS_LIST, "The exit codes that count as success.", .otherwise = "0",
     .within = "[0, 255]"},
    {"timeout", AS_TEXT, "The time that it may take, such as 15m."},
    {"produces", AS_TEXT | AS_LIST, "The files that it makes, for gathered/ and for later steps."},
    {0},
};

const setting_key_t emitter_keys[] = {
    {"name", AS_TEXT, "Its name in templates and results.", .otherwise = "its index"},
    {"weight", AS_TEXT, "An expression for how much it counts.", .otherwise = "1"},
    {"vars", AS_TEXT | AS_NAMED | AS_IDENTIFIED, "Numbers or texts for templates, by name."},
    {0},
};

const setting_key_t generated_keys[] = {
    {"count", AS_INTEGER, "The number of replicas, which differ in their seeds.",
     .within = "[1, 1e6]"},
    {"from", AS_TEXT, "A file of entries in JSON lines, which a prepare step produces."},
    {0},
};

static const setting_key_t emitters_keys[] = {
    {.shared = emitter_keys},
    {.shared = generated_keys},
    {0},
};

const setting_key_t symmetry_keys[] = {
    {.shared = emitter_keys},
    {"emitter", AS_MAP | AS_LIST | AS_FILLED, "Parts of a calculation whose results are summed.",
     .members = emitters_keys},
    {0},
};

static const setting_key_t symmetries_keys[] = {
    {.shared = symmetry_keys},
    {.shared = generated_keys},
    {0},
};

const setting_key_t region_keys[] = {
    {"axis", AS_TEXT, "The axis that is cut.", .otherwise = "the one with most values"},
    {"count", AS_INTEGER, "The number of slices.", .words = "auto", .otherwise = "auto",
     .within = "[1, 1e6]"},
    {"size", AS_INTEGER, "The number of values in a slice.", .within = "[1, 1e7]"},
    {0},
};

const setting_key_t tree_keys[] = {
    {"symmetry", AS_MAP | AS_LIST | AS_FILLED,
     "Domains, or other variants of a calculation, whose results are averaged.",
     .members = symmetries_keys},
    {"emitter", AS_MAP | AS_LIST | AS_FILLED, "Parts of a calculation whose results are summed.",
     .members = emitters_keys},
    {"region", AS_MAP, "Cuts a curve into slices that are calculated side by side.",
     .words = "auto", .members = region_keys},
    {"calculator", AS_MAP, "The program that calculates a task.", .members = calculator_keys},
    {0},
};

const setting_key_t axis_keys[] = {
    {"from", AS_NUMBER, "The first position.", .required = true},
    {"to", AS_NUMBER, "The last position.", .required = true},
    {"step", AS_NUMBER, "The spacing.", .required = true},
    {0},
};

const setting_key_t broaden_keys[] = {
    {"gaussian", AS_TEXT, "An expression for the full width at half maximum of a Gaussian."},
    {"lorentzian", AS_TEXT, "An expression for the full width at half maximum of a Lorentzian."},
    {0},
};

const setting_key_t modulation_keys[] = {
    {"method", 0, "How the smooth background is found.", .words = "none mean loess",
     .required = true},
    {"axis", AS_TEXT, "The axis along which it is smooth.",
     .otherwise = "the one that varies fastest"},
    {"span", AS_NUMBER, "The share of the points in each fit of loess.", .otherwise = "0.4",
     .within = "(0, 1]"},
    {"apply", 0,
     "Which curves it is applied to; write calculated if the data are a modulation already.",
     .words = "both calculated", .otherwise = "both"},
    {0},
};

const setting_key_t fourier_keys[] = {
    {"r", AS_NUMBER | AS_LIST | AS_PAIR, "The distances that are compared, as [low, high].",
     .within = "[0, inf)", .required = true},
    {"taper", AS_NUMBER, "The range over which each end is faded in.", .otherwise = "1",
     .within = "[0, inf)"},
    {0},
};

const setting_key_t scan_keys[] = {
    {.shared = emitter_keys},
    {.shared = tree_keys},
    {"output", AS_MAP, "How this scan reads the output, in the place of the calculator's own.",
     .words = "number json", .members = output_keys},
    {"file", AS_TEXT, "The file of measured data."},
    {"each", AS_TEXT | AS_LIST | AS_FILLED,
     "A column of the file, or a list of names: there is a scan for each."},
    {.shared = table_keys},
    {"s", AS_TEXT,
     "The standard deviation of the data, as an expression of columns and parameters."},
    {"covariance", AS_TEXT, "A table with a row and a column for each point of the file."},
    {"extra", AS_TEXT | AS_LIST | AS_NAMED | AS_OR_UNNAMED | AS_IDENTIFIED,
     "Further columns that are no axes, for expressions and the calculator, as in {dq: 4}."},
    {"labels", AS_TEXT | AS_NAMED, "The texts of the columns in figures.",
     .otherwise = "their headers"},
    {"transform", AS_TEXT, "An expression that replaces the measured i."},
    {"axes", AS_NUMBER | AS_LIST | AS_NAMED | AS_IDENTIFIED | AS_FILLED,
     "The positions to calculate, by axis: a list, or a range.", .members = axis_keys},
    {"window", AS_TEXT | AS_LIST | AS_NAMED | AS_PAIR,
     "By axis, the [low, high] within which points count."},
    {"period", AS_NUMBER | AS_NAMED, "By axis, the period after which positions wrap.",
     .within = "(0, inf)"},
    {"shift", AS_TEXT | AS_NAMED,
     "By axis, an expression for how far the calculated curve is moved."},
    {"broaden", AS_NAMED, "By axis, the widths with which the calculated curve is smeared.",
     .members = broaden_keys},
    {"calculated", AS_TEXT, "An expression that replaces the calculated i."},
    {"modulation", AS_MAP, "Compares (I - I0) / I0, where I0 is a smooth background.",
     .words = "none mean loess", .members = modulation_keys, .otherwise = "none"},
    {"scale", AS_NUMBER, "Whether a factor on the calculated curve is fitted, and with which sign.",
     .words = "fit positive signed", .otherwise = "1", .within = "[1, 1]"},
    {"background", AS_INTEGER, "The degree of a polynomial that is fitted and added to the curve.",
     .within = "[0, 20]"},
    {"fourier", AS_MAP, "Compares the Fourier transform, as in EXAFS.", .members = fourier_keys},
    {"point_weight", AS_TEXT, "An expression of the axes for how much each point counts.",
     .otherwise = "1"},
    {"rfactor", 0, "The measure of misfit.", .words = "squares relative normalized absolute pendry",
     .otherwise = "squares, or normalized with a modulation"},
    {"vi", AS_NUMBER, "For Pendry's R, the imaginary part of the inner potential.",
     .within = "(0, inf)"},
    {"loss", 0, "How a residual counts; huber and cauchy give outliers less say.",
     .words = "squares huber cauchy", .otherwise = "squares"},
    {"independent", AS_NUMBER,
     "How many of the points are independent; errors grow if they are fewer.", .words = "auto",
     .otherwise = "as the residuals show", .within = "[1, inf)"},
    {0},
};

const setting_key_t observation_keys[] = {
    {"value", AS_NUMBER, "What was measured.", .required = true},
    {"s", AS_NUMBER, "Its standard deviation.", .within = "(0, inf)", .required = true},
    {0},
};

const setting_key_t workers_keys[] = {
    {"slots", AS_INTEGER, "The tasks that a rank runs at once; auto fills its cores.",
     .words = "auto", .otherwise = "1", .within = "[1, 4096]"},
    {"cores", AS_INTEGER, "The cores that a rank may give out.",
     .otherwise = "its share of the host's", .within = "[1, 4096]"},
    {"memory", AS_SIZE | AS_INTEGER, "The memory that a rank may give out, such as 64G.",
     .otherwise = "its share of the host's", .within = "[1048576, inf)"},
    {"gpus", AS_INTEGER | AS_LIST | AS_NEVER_LONE, "The ids of the GPUs on each host.",
     .within = "[0, 4096]"},
    {"join", AS_BOOL, "Jobs that run the same study in the same directory work together.",
     .otherwise = "true"},
    {"spare", AS_INTEGER,
     "The number of ranks that stay idle until they can replace a lost worker.", .otherwise = "0",
     .within = "[0, 1e6]"},
    {"max_errors", AS_INTEGER,
     "After this many failures in a row on a worker, a task is tried elsewhere to see whether the "
     "worker is to blame.",
     .words = "none", .otherwise = "5", .within = "[1, 1e4]"},
    {"silence", AS_DURATION, "How long a worker may be silent before it is given up.",
     .otherwise = "60s"},
    {"scratch", AS_TEXT, "Where the tasks' directories are made.", .otherwise = "TMPDIR"},
    {0},
};

const setting_key_t limits_keys[] = {
    {"time", AS_DURATION, "How long one run may take.",
     .otherwise = "the end of the batch job, or 48h"},
    {"models", AS_INTEGER, "The most models of the study.", .within = "[1, 1e15]"},
    {"tasks", AS_INTEGER, "The most tasks of the study.", .within = "[1, 1e15]"},
    {"target", AS_NUMBER, "The study ends when the objective is this good."},
    {"failures", AS_INTEGER, "A run ends when so many tasks have failed and none has succeeded.",
     .words = "none", .otherwise = "20", .within = "[1, 1e15]"},
    {"finish_file", AS_TEXT, "A run stops when this file exists.", .otherwise = "finish"},
    {"state_size", AS_SIZE | AS_INTEGER, "The capacity of the shared map.", .otherwise = "16M",
     .within = "[4096, 1073741824]"},
    {0},
};

const setting_key_t rule_keys[] = {
    {"match", AS_TEXT | AS_LIST, "Globs for files in the task's directory, or stdout and stderr.",
     .required = true},
    {"for", 0, "Whose files are kept.", .words = "all best failed", .otherwise = "all"},
    {"to", AS_TEXT,
     "A directory under the output directory, as a template, in which the files keep their names."},
    {0},
};

const setting_key_t keep_keys[] = {
    {"best", AS_INTEGER, "The number of best models whose files stay.", .otherwise = "10",
     .within = "[0, 1e5]"},
    {"failed", AS_INTEGER, "The number of failed tasks whose whole directories are kept.",
     .otherwise = "10", .within = "[0, 1e5]"},
    {"products", AS_TEXT, "How much of the steps' products stays for reuse: a size, or all.",
     .otherwise = "a tenth of the free space"},
    {"files", AS_NAMED, "Categories of files to keep, by name.", .members = rule_keys},
    {0},
};

const setting_key_t project_keys[] = {
    {"version", AS_INTEGER, "The version of the project file; write 2.", .otherwise = "2",
     .within = "[2, 2]"},
    {"name", AS_TEXT, "The name of the output directory and of kept files.",
     .otherwise = "the file's own"},
    {"model", AS_MAP, "The parameters, and how their values are chosen.", .members = model_keys},
    {"scan", AS_MAP | AS_LIST,
     "The measured or calculated series, such as a spectrum or the readings of a well.",
     .members = scan_keys},
    {"observations", AS_NAMED,
     "Single measured values, by the name of an output or a derived value.",
     .members = observation_keys},
    {.shared = tree_keys},
    {"prepare", AS_MAP | AS_LIST, "Steps that run before the calculator, and make files for it.",
     .members = step_keys},
    {"gather", AS_MAP | AS_LIST, "Steps that run once the study is complete.",
     .members = gather_keys},
    {"workers", AS_MAP,
     "How many tasks run at once, with which resources, and when a worker is given up.",
     .members = workers_keys},
    {"limits", AS_MAP, "When a run or a study ends.", .members = limits_keys},
    {"keep", AS_MAP, "Which files of the tasks are kept.", .members = keep_keys},
    {"state", AS_ANYTHING, "The first entries of the map that tasks share."},
    {0},
};

void keys_each(const setting_key_t *keys, void (*visit)(void *, const setting_key_t *),
               void *context) {
    for (const setting_key_t *key = keys; key->name || key->shared; key++) {
        if (key->shared)
            keys_each(key->shared, visit, context);
        else
            visit(context, key);
    }
}
