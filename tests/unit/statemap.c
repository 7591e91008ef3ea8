/* The shared map. */
#include "state/statemap.h"

#include <stdlib.h>

#include "unit.h"
#include "util/hash.h"

TEST(a_rolled_back_map_is_unchanged_and_space_is_reused) {
    void *block = xcalloc(1, 4096);
    statemap_t *map = statemap_open(block, 4096, true);
    buf_t before = {0}, after = {0};
    cJSON *value = cJSON_Parse("{\"p\": 1, \"q\": {\"r\": \"text\"}}");
    err_t err;
    int committed = 0;
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t random = hash_word(&i, sizeof i, 2);
        char key[32];
        snprintf(key, sizeof key, random & 64 ? "k%d.q" : "k%d", (int)(random % 23));
        buf_cut(&before, 0);
        buf_cut(&after, 0);
        statemap_get(map, "", &before);
        if ((random & 128 ? statemap_set(map, key, value, &err)
                          : statemap_delete(map, key, &err)) == 0 &&
            random & 256) {
            statemap_commit(map, NULL, NULL);
            ck_assert(statemap_get(map, key, &after) == !!(random & 128));
            committed += i > 19000 && random & 128;
        } else {
            statemap_rollback(map);
            statemap_get(map, "", &after);
            ck_assert_str_eq(before.data, after.data);
        }
    }
    ck_assert_int_gt(committed, 50);
    cJSON_Delete(value);
    buf_free(&before);
    buf_free(&after);
    statemap_close(map);
    free(block);
}
