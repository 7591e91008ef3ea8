#include "state/stateops.h"

#include <math.h>

#include "data/number.h"
#include "util/text.h"

typedef struct {
    const stateops_host_t *host;
    const char *key;
    const cJSON *value;
    buf_t output, found;
    bool conflict;
    err_t err;
} transaction_t;

static bool is_farm_key(const char *key) {
    return streq(key, "farm") || starts_with(key, "farm.");
}

static bool fetch_farm(transaction_t *t) {
    buf_t text = {0};
    t->host->farm(t->host->context, starts_with(t->key, "farm.workers"), &text);
    cJSON *farm = json_parse(buf_text(&text), text.len, &t->err);
    const cJSON *item = farm;
    for (const char *p = t->key + 4; item && *p; p += 1 + strcspn(p + 1, ".")) {
        buf_cut(&text, 0);
        buf_add(&text, p + 1, strcspn(p + 1, "."));
        item = json_get(item, text.data);
    }
    bool found = item;
    if (found)
        json_print(&t->found, item);
    cJSON_Delete(farm);
    buf_free(&text);
    return found;
}

/* Leaves the key's JSON in t->found. */
static bool fetch(transaction_t *t) {
    buf_cut(&t->found, 0);
    return is_farm_key(t->key) ? fetch_farm(t) : statemap_get(t->host->map, t->key, &t->found);
}

static cJSON *fetch_parsed(transaction_t *t) {
    if (!fetch(t))
        return errp(&t->err, "there is no key '%s'", t->key);
    return json_parse(buf_text(&t->found), t->found.len, &t->err);
}

static int op_get(transaction_t *t) {
    if (!fetch(t))
        return errf(&t->err, "there is no key '%s'", t->key);
    buf_printf(&t->output, "%s\n", buf_text(&t->found));
    return 0;
}

static int op_list(transaction_t *t) {
    cJSON *map = fetch_parsed(t);
    int rc = !map                  ? -1
             : cJSON_IsObject(map) ? 0
                                   : errf(&t->err, "'%s' is not a map; use get", t->key);
    JSON_EACH (item, rc == 0 ? map : NULL)
        buf_printf(&t->output, "%s\n", item->string);
    cJSON_Delete(map);
    return rc;
}

static int op_expect(transaction_t *t) {
    buf_t wanted = {0};
    json_print(&wanted, t->value);
    bool there = fetch(t);
    t->conflict = !there || !streq(buf_text(&t->found), buf_text(&wanted));
    if (there && t->conflict && cJSON_IsObject(t->value)) { /* the order of keys does not count */
        cJSON *found = fetch_parsed(t);
        t->conflict = !cJSON_Compare(found, t->value, true);
        cJSON_Delete(found);
    }
    if (t->conflict)
        err_set(&t->err, "'%s' is %.200s, not %.200s; nothing was changed", t->key,
                there ? buf_text(&t->found) : "missing", buf_text(&wanted));
    buf_free(&wanted);
    return t->conflict ? -1 : 0;
}

static int op_absent(transaction_t *t) {
    t->conflict = fetch(t);
    return t->conflict ? errf(&t->err, "'%s' exists; nothing was changed", t->key) : 0;
}

static int op_set(transaction_t *t) {
    return statemap_set(t->host->map, t->key, t->value, &t->err);
}

static int op_delete(transaction_t *t) {
    return statemap_delete(t->host->map, t->key, &t->err);
}

static int op_incr(transaction_t *t) {
    double old = 0, amount = t->value ? cJSON_GetNumberValue(t->value) : 1;
    if (fetch(t) && !number_parse(buf_text(&t->found), &old))
        return errf(&t->err, "'%s' is %.200s, not a number", t->key, buf_text(&t->found));
    cJSON sum = {.type = cJSON_Number, .valuedouble = old + amount};
    if (!isfinite(sum.valuedouble) || (amount != 0 && sum.valuedouble == old))
        return errf(&t->err, "the amount must be a number that can be added to %s",
                    number_text(old).text);
    buf_printf(&t->output, "%s\n", number_text(sum.valuedouble).text);
    return statemap_set(t->host->map, t->key, &sum, &t->err);
}

static const struct operation {
    const char *name;
    int (*run)(transaction_t *);
    bool writes;
} operations[] = {
    {"get", op_get, false},       {"list", op_list, false}, {"expect", op_expect, false},
    {"absent", op_absent, false}, {"set", op_set, true},    {"delete", op_delete, true},
    {"incr", op_incr, true},
};

static const struct operation *operation_of(const cJSON *item) {
    for (int i = 0; i < COUNT_OF(operations); i++)
        if (streq(operations[i].name, json_get_string(item, "op", "")))
            return &operations[i];
    return NULL;
}

bool stateops_only_reads(const cJSON *request) {
    JSON_EACH (item, request) {
        if (!operation_of(item) || operation_of(item)->writes)
            return false;
    }
    return true;
}

static int run(transaction_t *t, const cJSON *request) {
    if (!cJSON_IsArray(request))
        return errf(&t->err, "the request is not a list of operations");
    JSON_EACH (item, request) {
        const struct operation *operation = operation_of(item);
        t->key = json_get_string(item, "key", "");
        t->value = json_get(item, "value");
        if (!operation)
            return errf(&t->err, "unknown operation");
        if (*t->key && t->key[strlen(t->key) - 1] == '.')
            return errf(&t->err, "the key '%s' ends in a dot", t->key);
        if (operation->writes && is_farm_key(t->key))
            return errf(&t->err, "'%s' is read-only", t->key);
        if (operation->run(t) < 0)
            return -1;
    }
    return 0;
}

void stateops_execute(const stateops_host_t *host, const cJSON *request, buf_t *reply) {
    transaction_t t = {.host = host};
    if (run(&t, request) == 0) {
        statemap_commit(host->map, host->changed, host->context);
        json_put_string(reply, "output", buf_text(&t.output));
    } else {
        statemap_rollback(host->map);
        json_put_string(reply, "error", t.err.text);
        if (t.conflict)
            json_put_raw(reply, "conflict", "true");
    }
    buf_free(&t.output);
    buf_free(&t.found);
}
