#include "data/ranges.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool ranges_next(const char **text, range_t *range) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    range->first = range->last = strtol(*text, &end, 10);
    if (*end == '-' && isdigit((unsigned char)end[1]))
        range->last = strtol(end + 1, &end, 10);
    if (range->last < range->first)
        return false;
    *text = end + strspn(end, ", \n");
    return true;
}

bool ranges_are_valid(const char *text) {
    range_t range;
    bool has_any = false;
    while (ranges_next(&text, &range))
        has_any = true;
    return has_any && !*text;
}

bool ranges_have(const void *text, long number) {
    const char *rest = text;
    range_t range;
    while (rest && ranges_next(&rest, &range))
        if (number >= range.first && number <= range.last)
            return true;
    return false;
}
