#include "cli/gathered.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/json.h"
#include "identity/reads.h"
#include "store/layout.h"
#include "util/files.h"

static const char RECORD[] = ".made";

char *gathered_path(const char *out_dir, const char *name) {
    return xprintf("%s/%s/%s", out_dir, layout_name(LAYOUT_GATHERED), name);
}

gathered_t gathered_read(const char *out_dir) {
    char *path = gathered_path(out_dir, RECORD);
    buf_t text = {0};
    err_t ignored;
    file_read(path, MAX_TABLE_BYTES, &text, &ignored);
    cJSON *json = json_parse(buf_text(&text), text.len, &ignored);

    gathered_t gathered = {.study = json_get_long(json, "study", 0),
                           .inputs = hash_parse(json_get_string(json, "inputs", ""))};
    JSON_EACH (list, json_get(json, "reads"))
        if (cJSON_IsString(list))
            strings_push(&gathered.reads, xstrdup(list->valuestring));
    buf_puts(&gathered.products, json_get_string(json, "products", ""));
    cJSON_Delete(json);
    buf_free(&text);
    free(path);
    return gathered;
}

static int write_record(const char *out_dir, const gathered_t *gathered, err_t *err) {
    buf_t text = {0};
    buf_putc(&text, '{');
    json_put_long(&text, "study", gathered->study);
    json_put_string(&text, "inputs", hash_text(gathered->inputs).text);
    json_put_string(&text, "products", buf_text(&gathered->products));
    json_put_raw(&text, "reads", "[");
    for (int i = 0; i < gathered->reads.count; i++) {
        buf_puts(&text, i ? "," : "");
        json_string(&text, gathered->reads.items[i]);
    }
    buf_puts(&text, "]}\n");
    char *path = gathered_path(out_dir, RECORD);
    int rc = file_replace(path, text.data, text.len, err);
    free(path);
    buf_free(&text);
    return rc;
}

void gathered_clear(gathered_t *gathered) {
    strings_free(&gathered->reads);
    buf_free(&gathered->products);
}

static bool has_contents(const char *path, hash_t hash) {
    hash_t now;
    err_t ignored;
    return path_is_file(path) && hash_file(path, &now, &ignored) == 0 && hash_equal(now, hash);
}

typedef struct {
    const char *out_dir;
    product_count_t count;
    strings_t *edited;
} inspection_t;

static void look_for_product(void *context, const read_t *product) {
    inspection_t *inspection = context;
    char *path = gathered_path(inspection->out_dir, product->name);
    bool is_there = path_exists(path);
    inspection->count.present += is_there;
    inspection->count.missing += !is_there;
    if (is_there && inspection->edited && !has_contents(path, product->state.hash))
        strings_push(inspection->edited, xstrdup(path));
    free(path);
}

product_count_t gathered_inspect(const char *out_dir, const gathered_t *gathered,
                                 strings_t *edited) {
    inspection_t inspection = {.out_dir = out_dir, .edited = edited};
    reads_each(buf_text(&gathered->products), look_for_product, &inspection);
    return inspection.count;
}

typedef struct {
    const char *out_dir, *from;
    dict_t unedited; /* the names of the last products that are as they were made */
    buf_t *products;
    strings_t *warnings;
    err_t *err;
    int rc;
} publishing_t;

/* One that the steps no longer make goes, and so do the directories that this leaves empty. */
static void review_last_product(void *context, const read_t *product) {
    publishing_t *p = context;
    char *path = gathered_path(p->out_dir, product->name);
    char *successor = path_join(p->from, product->name);
    bool is_unedited = path_stays_inside(product->name) && has_contents(path, product->state.hash);
    if (is_unedited && path_is_file(successor)) {
        dict_add(&p->unedited, product->name);
    } else if (is_unedited && unlink(path) == 0) {
        do {
            *strrchr(path, '/') = '\0';
        } while (rmdir(path) == 0);
    }
    free(successor);
    free(path);
}

static int move(const char *from, const char *to, err_t *err) {
    if (dir_make_parent(to, err) < 0)
        return -1;
    return rename(from, to) == 0 ? 0 : errf(err, "cannot write %s: %s", to, strerror(errno));
}

static int set_aside(publishing_t *p, const char *path) {
    char *aside = xprintf("%s.edited", path);
    for (int number = 2; path_exists(aside); number++) {
        free(aside);
        aside = xprintf("%s.edited.%d", path, number);
    }
    int rc = move(path, aside, p->err);
    if (rc == 0)
        strings_push(p->warnings, xprintf("%s was not as gather had left it, so it is kept as %s",
                                          path, path_base(aside)));
    free(aside);
    return rc;
}

static void place_product(void *context, const char *made, const char *name,
                          const struct stat *status) {
    publishing_t *p = context;
    if (p->rc < 0)
        return;
    char *path = gathered_path(p->out_dir, name);
    read_t product = {.kind = READ_WRITTEN, .name = name};
    if (S_ISDIR(status->st_mode)) {
        p->rc = dir_make(path, p->err);
    } else if ((p->rc = hash_file(made, &product.state.hash, p->err)) == 0) {
        bool is_users = path_exists(path) && !dict_find(&p->unedited, name) &&
                        !has_contents(path, product.state.hash);
        if ((is_users && set_aside(p, path) < 0) || move(made, path, p->err) < 0)
            p->rc = -1;
        reads_add(p->products, &product);
    }
    free(path);
}

int gathered_publish(const char *out_dir, const char *from, const gathered_t *last, gathered_t *now,
                     strings_t *warnings, err_t *err) {
    publishing_t p = {.out_dir = out_dir,
                      .from = from,
                      .products = &now->products,
                      .warnings = warnings,
                      .err = err};
    /* After a kill, the products may be a mixture that must not pass for those of any inputs. */
    gathered_t doubted = *last;
    doubted.inputs = (hash_t){0};
    if (write_record(out_dir, &doubted, err) < 0)
        return -1;
    reads_each(buf_text(&last->products), review_last_product, &p);
    dir_walk(from, place_product, &p);
    dict_clear(&p.unedited);
    return p.rc < 0 ? -1 : write_record(out_dir, now, err);
}
