#include "report/model_sample.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "report/member.h"
#include "util/text.h"

enum {
    /* More models fill the figures better, and cost memory and time. */
    SAMPLE_SIZE = 20000,
    /* Records are favoured only while the sample is smaller: in some sweeps every model is one. */
    RECORD_ROWS = SAMPLE_SIZE / 10,
    /* Texts that agree this far are one category. */
    CATEGORY_BYTES = 200,
};

static void set_cell(model_column_t *column, size_t row, double value) {
    if (row == 0)
        column->range = range_empty();
    column->values = xgrow(column->values, row, sizeof *column->values);
    column->values[row] = value;
    range_take(&column->range, value);
}

/* Frees the text. */
static double category_of(model_column_t *column, buf_t *text) {
    size_t length = text->len < CATEGORY_BYTES ? text->len : CATEGORY_BYTES;
    while (utf8_is_continuation(buf_text(text)[length]))
        length--;
    buf_cut(text, length);
    int *place = dict_enter(&column->by_text, buf_text(text), sizeof *place);
    if (*place == 0) {
        strings_push(&column->categories, xstrdup(buf_text(text)));
        *place = column->categories.count;
    }
    buf_free(text);
    return *place - 1;
}

/* A column of choices may have both numbers and texts. Its earlier numbers then become texts. */
static void make_categorical(model_column_t *column, size_t rows) {
    column->range = range_empty();
    for (size_t row = 0; row < rows; row++) {
        if (isnan(column->values[row]))
            continue;
        buf_t text = {0};
        buf_number(&text, column->values[row]);
        column->values[row] = category_of(column, &text);
        range_take(&column->range, column->values[row]);
    }
}

static double value_of(model_column_t *column, size_t row, const member_t *member) {
    bool is_text = *member->value == '"';
    if (!is_text && column->categories.count == 0)
        return *member->value == 'n' ? NAN : strtod(member->value, NULL);
    if (column->categories.count == 0)
        make_categorical(column, row);
    buf_t text = {0};
    if (is_text)
        member_unquote(member->value, member->value_size, &text);
    else
        buf_add(&text, member->value, member->value_size);
    return category_of(column, &text);
}

/* -1 if there is no room for it. A new one has no value in the rows before. */
static int column_of(model_columns_t *columns, const member_t *member, size_t row) {
    for (int i = 0; i < columns->count; i++)
        if (member_is_named(member, columns->items[i].name))
            return i;
    if (columns->count == MODEL_SAMPLE_COLUMNS) {
        columns->is_cut = true;
        return -1;
    }
    model_column_t *column = &columns->items[columns->count];
    column->name = xstrndup(member->name, member->name_size);
    for (size_t before = 0; before < row; before++)
        set_cell(column, before, NAN);
    return columns->count++;
}

static void add_members(model_columns_t *columns, size_t row, const char *json) {
    double cells[MODEL_SAMPLE_COLUMNS];
    for (int i = 0; i < MODEL_SAMPLE_COLUMNS; i++)
        cells[i] = NAN;
    member_t member = {.next = json};
    while (member_next(&member)) {
        int index = *member.value == '[' ? -1 : column_of(columns, &member, row);
        if (index >= 0)
            cells[index] = value_of(&columns->items[index], row, &member);
    }
    for (int i = 0; i < columns->count; i++)
        set_cell(&columns->items[i], row, cells[i]);
}

/* It is the 53 bits of a hash that a double can hold. */
double model_sample_lot(long model) {
    return (double)(hash_word(&model, sizeof model, 0) >> 11) * 0x1p-53;
}

static bool beats_record(const model_sample_t *sample, const model_outline_t *model) {
    if (isnan(model->objective) || model->is_infeasible)
        return false;
    if (isnan(sample->record))
        return true;
    return sample->study->maximize ? model->objective > sample->record
                                   : model->objective < sample->record;
}

static double status_of(model_column_t *column, const model_record_t *model) {
    buf_t text = {0};
    buf_puts(&text,
             model->feasibility == INFEASIBLE ? "infeasible" : model_status_names[model->status]);
    if (model->status == MODEL_FAILED && model->error)
        buf_printf(&text, ": %s", model->error);
    return category_of(column, &text);
}

bool model_sample_wants(void *context, const model_outline_t *model) {
    model_sample_t *sample = context;
    bool is_record = beats_record(sample, model);
    if (is_record)
        sample->record = model->objective;
    bool favoured =
        model->model == sample->study->tally.best || (is_record && sample->count < RECORD_ROWS);
    return favoured || model_sample_lot(model->model) < sample->share;
}

int model_sample_add(void *context, const model_record_t *model) {
    model_sample_t *sample = context;
    size_t row = sample->count++;
    set_cell(&sample->ids, row, (double)model->model);
    set_cell(&sample->objective, row, model->objective);
    set_cell(&sample->seconds, row, model->seconds);
    set_cell(&sample->records, row, sample->record);
    set_cell(&sample->status, row, status_of(&sample->status, model));
    add_members(&sample->parameters, row, model->parameters);
    add_members(&sample->outputs, row, model->values);
    if (model->model == sample->study->tally.best)
        sample->best = row;
    return 0;
}

model_sample_t *model_sample_create(const study_t *study) {
    model_sample_t *sample = xcalloc(1, sizeof *sample);
    sample->study = study;
    sample->share = SAMPLE_SIZE / fmax(1, (double)tally_models(&study->tally));
    sample->thinned = sample->share < 1;
    sample->record = NAN;
    sample->ids.name = xstrdup("model");
    sample->objective.name = xstrdup("objective");
    sample->seconds.name = xstrdup("seconds");
    sample->status.name = xstrdup("status");
    return sample;
}

static void clear_column(model_column_t *column) {
    free(column->name);
    free(column->values);
    strings_free(&column->categories);
    dict_clear(&column->by_text);
}

void model_sample_destroy(model_sample_t *sample) {
    model_column_t *own[] = {&sample->ids, &sample->objective, &sample->seconds, &sample->records,
                             &sample->status};
    for (int i = 0; i < COUNT_OF(own); i++)
        clear_column(own[i]);
    for (int i = 0; i < MODEL_SAMPLE_COLUMNS; i++) {
        clear_column(&sample->parameters.items[i]);
        clear_column(&sample->outputs.items[i]);
    }
    free(sample);
}
