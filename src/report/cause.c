#include "report/cause.h"

#include <stdlib.h>

#include "report/status_text.h"
#include "util/mem.h"
#include "util/text.h"

/* What programs print of a fault, and seldom otherwise: "rms error" is none. */
static const char *const sure_words[] = {"ERROR",     "Error", "error:",    "FATAL",
                                         "Fatal",     "fatal", "Exception", "Segmentation fault",
                                         "Assertion", NULL};
/* These count in any case of letters. */
static const char *const likely_words[] = {
    "cannot", "could not", "can't",        "unable", "not found", "no such", "invalid", "illegal",
    "fail",   "diverge",   "not converge", "denied", "abort",     "error",   NULL};
/* An MPI launcher's account of the end comes after the cause. */
static const char *const echoes[] = {"MPI_Abort",
                                     "MPI_ABORT",
                                     "BAD TERMINATION",
                                     "[mpiexec@",
                                     "[proxy:",
                                     "srun: error",
                                     "Error termination",
                                     "=====",
                                     "=   ",
                                     "YOUR APPLICATION TERMINATED",
                                     "This typically refers to",
                                     "Please see the FAQ",
                                     NULL};

typedef char *search_fn(const char *text, const char *word);

static bool has_any(const char *line, const char *const *words, search_fn *search) {
    for (; *words; words++)
        if (search(line, *words))
            return true;
    return false;
}

static char *last_line_with(const char *log, const char *const *words, search_fn *search) {
    char *text = xstrdup_or_null(log);
    const char *found = NULL;
    for (char *rest = text; rest;) {
        const char *line = text_trim(strsep(&rest, "\n"));
        if (*line && has_any(line, words, search) && !has_any(line, echoes, strstr))
            found = line;
    }
    char *line = xstrdup_or_null(found);
    free(text);
    return line;
}

/* NULL if no line looks like it. The caller frees it. */
static char *find_cause(const result_t *result) {
    static const char *const anything[] = {"", NULL};
    char *line = last_line_with(result->err_tail, sure_words, strstr);
    if (!line)
        line = last_line_with(result->out_tail, sure_words, strstr);
    if (!line)
        line = last_line_with(result->err_tail, likely_words, strcasestr);
    if (!line && !result->err_tail)
        line = last_line_with(result->out_tail, likely_words, strcasestr);
    if (!line && !result->err_tail)
        line = last_line_with(result->out_tail, anything, strstr);
    return line;
}

void cause_describe(const result_t *result, int lines, buf_t *out) {
    buf_t tail = {0};
    status_text_tail(result->err_tail, lines, &tail);
    char *cause = find_cause(result);
    if (cause && !strstr(buf_text(&tail), cause))
        buf_printf(out, "    > %.300s\n", cause);
    buf_puts(out, buf_text(&tail));
    free(cause);
    buf_free(&tail);
}
