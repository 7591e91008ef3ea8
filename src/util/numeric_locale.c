#include "util/numeric_locale.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>

#include "util/text.h"

const char *locale_with_comma(void) {
    locale_t locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
    if (!locale)
        return NULL;
    bool has_comma = streq(nl_langinfo_l(RADIXCHAR, locale), ",");
    freelocale(locale);

    static const char *const variables[] = {"LC_ALL", "LC_NUMERIC", "LANG"};
    for (int i = 0; has_comma && i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return variables[i];
    }
    return NULL;
}
