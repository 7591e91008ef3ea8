#include "report/model_sample.h"

#include <math.h>
#include <stdlib.h>

#include "report/member.h"
#include "util/hash.h"
#include "util/text.h"

enum {
    /* More models fill the figures better, and cost memory and time. */
    SAMPLE_SIZE = 20000,
    /* Records are favoured only while the sample is smaller: in some sweeps every model is one. */
    RECORD_ROWS = SAMPLE_SIZE / 10,
    /* Texts that agree this far are one category; no label has room for more. */
    CATEGORY_BYTES = 24,
};

/* What a visit returns to end the reading without an error. */
enum { STOP_READING = 1 };

typedef struct {
    model_sample_t *sample;
    const study_t *study;
    int value_index;
    double share;  /* of the models to take */
    double record; /* the best quantity so far; NaN before the first */
} sampler_t;

static void set_cell(model_column_t *column, size_t row, double value) {
    if (row == 0)
        column->range = range_empty();
    column->values = xgrow(column->values, row, sizeof *column->values);
    column->values[row] = value;
    range_take(&column->range, value);
}

static double category_of(strings_t *categories, const member_t *member) {
    buf_t text = {0};
    member_unquote(member->value, member->value_size, &text);
    buf_cut(&text, CATEGORY_BYTES);
    if (categories->count < MODEL_SAMPLE_CATEGORIES)
        strings_add_once(categories, buf_text(&text));

    int index = text_index(buf_text(&text), (const char *const *)categories->items);
    buf_free(&text);
    return index < 0 ? NAN : (double)index;
}

static void add_parameters(model_sample_t *sample, const char *json) {
    double row[MODEL_SAMPLE_PARAMETERS] = {0};
    member_t member = {.next = json};
    for (int i = 0; i < MODEL_SAMPLE_PARAMETERS && member_next(&member); i++) {
        model_column_t *column = &sample->parameters[i];
        if (i == sample->parameter_count) {
            column->name = xstrndup(member.name, member.name_size);
            sample->parameter_count++;
        }
        if (*member.value == '"')
            row[i] = category_of(&column->categories, &member);
        else
            row[i] = strtod(member.value, NULL);
    }

    for (int i = 0; i < MODEL_SAMPLE_PARAMETERS; i++)
        set_cell(&sample->parameters[i], sample->count, row[i]);
}

/* A number from 0 up to 1 that depends on the model's id alone, so that a report is the same each
 * time. It is the 53 bits of a hash that a double can hold. */
static double lot_of(long model) {
    return (double)(hash_word(&model, sizeof model, 0) >> 11) * 0x1p-53;
}

static bool beats_record(const sampler_t *sampler, double quantity) {
    if (isnan(sampler->record))
        return true;
    if (sampler->study->maximize)
        return quantity > sampler->record;
    return quantity < sampler->record;
}

static void consider(sampler_t *sampler, const model_record_t *model, double quantity) {
    model_sample_t *sample = sampler->sample;
    bool is_best = model->model == sampler->study->tally.best;
    bool is_record = beats_record(sampler, quantity);
    if (is_record)
        sampler->record = quantity;

    bool favoured = is_best || (is_record && sample->count < RECORD_ROWS);
    if (!favoured && lot_of(model->model) >= sampler->share)
        return;

    set_cell(&sample->ids, sample->count, (double)model->model);
    set_cell(&sample->quantity, sample->count, quantity);
    set_cell(&sample->records, sample->count, sampler->record);
    add_parameters(sample, model->parameters);
    if (is_best)
        sample->best = sample->count;
    sample->count++;
}

static int visit_objective(void *sampler, const model_record_t *model) {
    if (!isnan(model->objective))
        consider(sampler, model, model->objective);
    return 0;
}

/* The first model to have enough values names the quantity; later ones are searched by that name.
 * NaN if the model lacks it. */
static double find_value(const sampler_t *sampler, const model_record_t *model) {
    model_column_t *quantity = &sampler->sample->quantity;
    member_t member = {.next = model->values};
    for (int i = 0; member_next(&member); i++) {
        if (!quantity->name && i == sampler->value_index)
            quantity->name = xstrndup(member.name, member.name_size);
        if (quantity->name && member_is_named(&member, quantity->name))
            return strtod(member.value, NULL);
    }
    return NAN;
}

static int visit_value(void *context, const model_record_t *model) {
    sampler_t *sampler = context;
    double value = find_value(sampler, model);
    if (!isnan(value))
        consider(sampler, model, value);

    bool no_such_value = model->status == MODEL_OK && !sampler->sample->quantity.name;
    return no_such_value ? STOP_READING : 0;
}

static int take(sampler_t *sampler, const view_t *view, model_fn *visit, err_t *err) {
    sampler->study = view->study;
    sampler->share = SAMPLE_SIZE / fmax(1, (double)view->study->tally.models[MODEL_OK]);
    sampler->record = NAN;
    sampler->sample->thinned = sampler->share < 1;

    if (view_each_model(view, 0, visit, sampler, err) < 0)
        return -1;
    return 0;
}

int model_sample_objective(model_sample_t *sample, const view_t *view, err_t *err) {
    *sample = (model_sample_t){.quantity.name = xstrdup("objective")};
    sampler_t sampler = {.sample = sample};
    return take(&sampler, view, visit_objective, err);
}

int model_sample_value(model_sample_t *sample, const view_t *view, int index, err_t *err) {
    *sample = (model_sample_t){0};
    sampler_t sampler = {.sample = sample, .value_index = index};
    return take(&sampler, view, visit_value, err);
}

static void clear_column(model_column_t *column) {
    free(column->name);
    free(column->values);
    strings_free(&column->categories);
}

void model_sample_clear(model_sample_t *sample) {
    clear_column(&sample->ids);
    clear_column(&sample->quantity);
    clear_column(&sample->records);
    for (int i = 0; i < MODEL_SAMPLE_PARAMETERS; i++)
        clear_column(&sample->parameters[i]);
    *sample = (model_sample_t){0};
}
