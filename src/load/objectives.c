#include "load/objectives.h"

#include "load/setting.h"
#include "util/text.h"

static objective_t load_objective(loader_t *l, const ynode_t *item) {
    objective_t objective = {0};
    err_t ignored;
    objective.name =
        expr_compile(item->key, strlen(item->key), item->key_location, l->arena, &ignored);
    if (!objective.name || expr_name_count(objective.name) != 1 ||
        !streq(expr_name(objective.name, 0).name, item->key))
        loader_fail(l, item->key_location,
                    "'%s' is not the name of a value; give a formula a name under 'derived'",
                    item->key);
    if (item->kind == Y_NULL)
        loader_fail(l, item->key_location, "'%s' needs a goal; write minimize or maximize",
                    item->key);
    objective.maximize = setting_switch(l, item, "minimize", "maximize", false);
    return objective;
}

void load_objectives(loader_t *l, const ynode_t *map, model_spec_t *model) {
    if (map && map->kind == Y_MAP && map->count == 0)
        loader_fail(l, map->location,
                    "'objectives' is empty; name some, as in {gain: maximize, power: minimize}");
    if (map && map->kind != Y_MAP)
        setting_expected(l, map, "a map such as {gain: maximize, power: minimize}");
    if (!setting_map(l, map, NULL) || l->failed)
        return;
    if (ynode_get(model->node, "objective") || ynode_get(model->node, "goal"))
        loader_fail(l, map->key_location,
                    "'objectives' takes the place of 'objective' and 'goal'; remove those");
    if (map->count > MAX_OBJECTIVES) {
        loader_fail(l, map->key_location,
                    "with more than %d objectives, nearly every model is on the front; make some "
                    "of them constraints",
                    MAX_OBJECTIVES);
        return;
    }

    objective_t *all = model->objectives;
    Y_EACH (item, map) {
        int place = streq(item->key, "rfactor") ? 0 : model->objective_count;
        memmove(all + place + 1, all + place,
                (size_t)(model->objective_count++ - place) * sizeof *all);
        all[place] = load_objective(l, item);
    }
    model->objective = all[0].name;
    model->maximize = all[0].maximize;
}
