/* The locale in which the programs that taskfarm starts read and write numbers. */
#ifndef TASKFARM_UTIL_NUMERIC_LOCALE_H
#define TASKFARM_UTIL_NUMERIC_LOCALE_H

/* The variable that gives it a decimal comma, as "LC_ALL"; NULL if it has a point. */
const char *locale_with_comma(void);

#endif
