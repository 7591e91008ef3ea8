#include "study/ledger.h"

#include <stdlib.h>

#include "identity/declared.h"
#include "identity/inputs.h"
#include "identity/privacy.h"
#include "identity/script.h"
#include "study/staleness.h"
#include "util/clock.h"
#include "util/path.h"
#include "util/text.h"

/* A piece ends at one line in so many, chosen by its hash. Lists then share their pieces wherever
 * they have the same lines, whatever else they have. */
enum { LINES_PER_PIECE = 32 };

static const char AFTER_A_CHANGE[] =
    "run the same command again to start a study with the new version, or, if the tasks write it, "
    "list it under 'writes'";

typedef struct ledger_program {
    long declared, nearby; /* ids, once they are needed */
    bool has_all_nearby;
    /* Nearly all tasks of a quick program are unwatched, and get the same entry as the last. */
    long sampled, sampled_after;
} ledger_program_t;

/* The state in which a file was first read in this run. */
typedef struct {
    hash_t hash;
    bool is_old; /* it was there before the run, so it is hardly some task's output */
} first_read_t;

void ledger_init(ledger_t *ledger, totals_t *totals) {
    size_t count = (size_t)project_program_count(totals->project);
    *ledger = (ledger_t){.totals = totals,
                         .began = clock_wall(),
                         .programs = xcalloc(count, sizeof(ledger_program_t))};
}

void ledger_clear(ledger_t *ledger) {
    free(ledger->programs);
    dict_clear(&ledger->stored);
    dict_clear(&ledger->entries);
    dict_clear(&ledger->files);
    dict_clear(&ledger->written);
    clashes_clear(&ledger->clashes);
    contents_cache_clear(&ledger->cache);
}

/* Storing lists. */

static long id_of(long study, const char *program, const char *text) {
    uint64_t seed = hash_word(program, strlen(program), (uint64_t)study);
    return (long)(hash_word(text, strlen(text), seed) >> 1) | 1;
}

long ledger_put(store_t *store, long study, const char *program, const char *text) {
    stored_reads_t list = {id_of(study, program, text), study, program, text};
    store_put_reads(store, &list);
    return list.id;
}

static bool is_new_id(ledger_t *ledger, long id) {
    char key[sizeof "9223372036854775807"];
    snprintf(key, sizeof key, "%ld", id);
    return dict_add(&ledger->stored, key);
}

static long put_once(ledger_t *ledger, const char *program, const buf_t *text) {
    const totals_t *totals = ledger->totals;
    long id = id_of(totals->study.id, program, buf_text(text));
    if (is_new_id(ledger, id))
        ledger_put(totals->store, totals->study.id, program, buf_text(text));
    return id;
}

static void include(buf_t *list, long id) {
    char *name = xprintf("%ld", id);
    if (id)
        reads_add(list, &(read_t){.kind = READ_INCLUDES, .name = name});
    free(name);
}

void ledger_adopt(ledger_t *ledger, long id) {
    if (!id || !is_new_id(ledger, id))
        return;
    buf_t list = {0};
    include(&list, id);
    put_once(ledger, "reused", &list);
    buf_free(&list);
}

/* Frees the text. */
static long put_in_pieces(ledger_t *ledger, const program_t *program, buf_t *text) {
    program_label_t label = staleness_label(ledger->totals->project, program);
    strings_t lines = {0};
    for (char *rest = text->data; rest && *rest;)
        strings_push(&lines, xstrdup(strsep(&rest, "\n")));
    strings_sort(&lines);

    buf_t whole = {0}, piece = {0};
    for (int i = 0; i < lines.count; i++) {
        buf_printf(&piece, "%s\n", lines.items[i]);
        if (lines.count > LINES_PER_PIECE &&
            hash_word(lines.items[i], strlen(lines.items[i]), 0) % LINES_PER_PIECE == 0) {
            include(&whole, put_once(ledger, label.text, &piece));
            buf_cut(&piece, 0);
        }
    }
    buf_puts(&whole, buf_text(&piece));
    long id = put_once(ledger, label.text, &whole);
    strings_free(&lines);
    buf_free(&whole);
    buf_free(&piece);
    buf_free(text);
    return id;
}

static long declared_id(ledger_t *ledger, const program_t *program) {
    long *id = &ledger->programs[program->index].declared;
    if (!*id) {
        buf_t list = {0};
        declared_reads(ledger->totals->project, program, &list);
        *id = put_in_pieces(ledger, program, &list);
    }
    return *id;
}

/* Without a reason, it is just one task that was not watched. */
static long nearby_id(ledger_t *ledger, const program_t *program, const char *reason) {
    totals_t *totals = ledger->totals;
    ledger_program_t *own = &ledger->programs[program->index];
    if (!own->nearby) {
        buf_t list = {0};
        own->has_all_nearby =
            declared_nearby(totals->project, program, totals->dirs.out_dir, ledger->began, &list);
        own->nearby = put_in_pieces(ledger, program, &list);
    }
    if (*reason && !ledger->has_warned) {
        strings_push(&totals->warnings,
                     xprintf("cannot watch which files %s reads (%s), so a change to any %s "
                             "the project's directory makes its results stale; list other inputs "
                             "under 'depends', and what does not matter under 'ignore'",
                             program->produces ? "a prepare step" : "the calculator", reason,
                             own->has_all_nearby ? "file in"
                                                 : "of the files that are nearest to the top of"));
        ledger->has_warned = true;
    }
    return own->nearby;
}

/* Taking in a worker's report. */

typedef struct {
    ledger_t *ledger;
    const program_t *program;
    bool is_from_elsewhere;
    buf_t list, written;
    ledger_entry_t entry;
} intake_t;

/* A hidden file outside the project, as in ~/.cache or ~/.ssh, is a setting and no source. */
static void note_source(const totals_t *totals, const char *name) {
    char *path = input_path(totals->project, name);
    char *real = path ? realpath(path, NULL) : NULL;
    if (real && (path_below(totals->project->dir, path) || !strstr(real, "/.")))
        privacy_add_source(path, totals->dirs.out_dir);
    free(real);
    free(path);
}

static void compare_with_first(intake_t *in, const read_t *item) {
    ledger_t *ledger = in->ledger;
    const project_t *project = ledger->totals->project;
    first_read_t *first = dict_find(&ledger->files, item->name);
    if (!first) {
        first = dict_enter(&ledger->files, item->name, sizeof *first);
        *first = (first_read_t){item->state.hash,
                                item->kind == READ_FILE && !hash_is_zero(item->state.hash)};
        if (!hash_is_zero(item->state.hash))
            note_source(ledger->totals, item->name);
    }
    bool changed_while_read = !item->state.stamp && !hash_is_zero(item->state.hash);
    if (hash_equal(first->hash, item->state.hash) && !changed_while_read)
        return;

    /* A task that is still running may yet turn out to be the writer of a recent file. */
    ledger->may_be_mixed = true;
    char *path = input_path(project, item->name);
    char *name = path ? input_resolved_name(project, path) : xstrdup(item->name);
    if (first->is_old && !dict_find(&ledger->written, name) &&
        !input_is_ignored(project, in->program, item)) {
        in->entry.is_doubtful = true;
        err_set(&ledger->change, "%s changed during the run; %s", name, AFTER_A_CHANGE);
    }
    free(name);
    free(path);
}

/* Each host may have its own build of a program, and the next run judges by rank 0's. */
static void take_file(intake_t *in, read_t item) {
    if (in->is_from_elsewhere && strchr("/$", *item.name)) {
        char *path = input_path(in->ledger->totals->project, item.name);
        if (!path)
            return;
        item.state = contents_look(&in->ledger->cache, path);
        free(path);
    }
    compare_with_first(in, &item);
    item.kind = READ_FILE;

    /* A Python finds its packages by where it lies, though it is the same file in each environment.
     */
    char *path = starts_with(item.name, "$PATH/")
                     ? input_path(in->ledger->totals->project, item.name)
                     : NULL;
    char *place = path ? input_resolved_name(in->ledger->totals->project, path) : NULL;
    item.found = (strings_t){&place, place != NULL};
    reads_add(&in->list, &item);
    free(place);
    free(path);
}

static void narrow(intake_t *in, read_kind_t kind, holds_for_t holds_for) {
    reads_add(&in->list, &(read_t){.kind = kind});
    if (holds_for > in->entry.holds_for)
        in->entry.holds_for = holds_for;
}

static void take_item(void *context, const read_t *sent) {
    intake_t *in = context;
    ledger_t *ledger = in->ledger;
    const project_t *project = ledger->totals->project;
    read_t item = *sent;
    switch (item.kind) {
    case READ_FILE:
    case READ_RECENT:
        take_file(in, item);
        return;
    case READ_ELSEWHERE:
        in->is_from_elsewhere = true;
        return;
    case READ_UNSEEN:
        include(&in->list, nearby_id(ledger, in->program, item.name));
        return;
    case READ_OWN_ID:
    case READ_GAVE_UP:
        narrow(in, item.kind, HOLDS_FOR_TASK);
        return;
    case READ_LIVE_STATE:
    case READ_STATE:
        if (item.kind == READ_LIVE_STATE || ledger->totals->map_has_changed) {
            narrow(in, READ_LIVE_STATE, HOLDS_FOR_MODEL);
            return;
        }
        item.state.hash = hash_bytes(project->state, strlen(project->state));
        break;
    case READ_VARIABLE:
        item.state.hash = variable_hash(project, item.name);
        break;
    case READ_LISTING:
        if (in->is_from_elsewhere && *item.name == '/')
            return;
        break;
    case READ_CONTINUED:
        break;
    case READ_SAMPLED:
        ledger->may_be_mixed |= !in->program->persistent;
        break;
    default:
        return;
    }
    reads_add(&in->list, &item);
}

static void take_written(void *context, const read_t *item) {
    intake_t *in = context;
    if (item->kind == READ_WRITTEN && dict_add(&in->ledger->written, item->name))
        reads_add(&in->written, item);
}

static ledger_entry_t take_in(ledger_t *ledger, const program_t *program, const char *reads,
                              long of_steps) {
    intake_t in = {.ledger = ledger, .program = program};
    reads_each(reads, take_written, &in);
    reads_each(reads, take_item, &in);
    include(&in.list, declared_id(ledger, program));
    include(&in.list, of_steps);
    in.entry.id = put_in_pieces(ledger, program, &in.list);
    if (in.written.len)
        put_once(ledger, LABEL_OF_WRITTEN, &in.written);
    buf_free(&in.written);
    return in.entry;
}

static ledger_entry_t enter_unwatched(ledger_t *ledger, const program_t *program, long of_steps) {
    ledger_program_t *own = &ledger->programs[program->index];
    if (!own->sampled || own->sampled_after != of_steps) {
        buf_t reads = {0};
        reads_add(&reads, &(read_t){.kind = READ_SAMPLED});
        own->sampled = take_in(ledger, program, reads.data, of_steps).id;
        own->sampled_after = of_steps;
        buf_free(&reads);
    }
    return (ledger_entry_t){.id = own->sampled};
}

/* The other task's result is stored already, so the study must not be resumed. */
static bool has_clashed(ledger_t *ledger, const program_t *program, const result_t *result) {
    const project_t *project = ledger->totals->project;
    char *name = clashes_find(&ledger->clashes, project, program, result);
    if (!name)
        return false;
    buf_t list = {0};
    reads_add(&list, &(read_t){.kind = READ_CLASH, .name = name});
    put_in_pieces(ledger, program, &list);
    err_set(
        &ledger->change,
        "two tasks wrote and read %s at the same time, so the results of this study may be "
        "wrong, and will not be used again; put {{ id }} in the file's name, or run one task at "
        "a time; if it is meant to be shared, list it under 'writes'",
        name);
    free(name);
    return true;
}

ledger_entry_t ledger_enter(ledger_t *ledger, const program_t *program, const result_t *result,
                            long of_steps) {
    const char *reads = result->reads;
    if (!reads)
        return enter_unwatched(ledger, program, of_steps);
    if (has_clashed(ledger, program, result))
        return (ledger_entry_t){.is_doubtful = true};

    char *key = xprintf("%d %ld %d %s", program->index, of_steps, ledger->totals->map_has_changed,
                        hash_text(hash_bytes(reads, strlen(reads))).text);
    ledger_entry_t *entry = dict_enter(&ledger->entries, key, sizeof *entry);
    free(key);
    if (!entry->id)
        *entry = take_in(ledger, program, reads, of_steps);
    return *entry;
}

int ledger_verify(ledger_t *ledger, err_t *err) {
    totals_t *totals = ledger->totals;
    if (*ledger->change.text)
        return errf(err, "%s", ledger->change.text);
    if (!ledger->stored.root)
        return 0;
    staleness_t *staleness = staleness_open(totals->store, totals->project, err);
    if (!staleness)
        return -1;

    changes_t changes = staleness_of_study(staleness, totals->study.id);
    int rc = 0;
    if (changes.were_read && ledger->may_be_mixed)
        rc = errf(err, "%s changed during the run; %s", changes.names.items[0], AFTER_A_CHANGE);
    else if (changes.names.count)
        strings_push(&totals->warnings,
                     xprintf("%s changed during the run, so the same command would start a new "
                             "study; if that is an output, list it under 'writes'",
                             changes.names.items[0]));
    strings_free(&changes.names);
    staleness_close(staleness);
    return rc;
}
