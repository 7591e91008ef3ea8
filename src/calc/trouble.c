#include "calc/trouble.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A file system refuses writes while a few blocks are left. */
enum { FULL_BELOW_BYTES = 32 << 10 };

bool trouble_in_message(const char *message) {
    static const int causes[] = {ENOSPC, EDQUOT, EMFILE, ENFILE, EAGAIN, ENOMEM};
    for (int i = 0; i < COUNT_OF(causes); i++)
        if (strstr(message, strerror(causes[i])))
            return true;
    return false;
}

/* The first line of standard error that has one of the texts, for the caller to free; or NULL. */
static char *find_complaint(const result_t *result, const char *const *texts, int count) {
    for (const char *rest = result->err_tail; rest && *rest; rest += *rest == '\n') {
        char *line = xstrndup(rest, strcspn(rest, "\n"));
        for (int i = 0; i < count; i++)
            if (strstr(line, texts[i]))
                return line;
        rest += strlen(line);
        free(line);
    }
    return NULL;
}

bool trouble_in_log(result_t *result) {
    /* The last two are dash's and bash's words. A program's lack of memory or descriptors may well
     * depend on the model. */
    const char *const complaints[] = {strerror(ENOSPC), strerror(EDQUOT), ": Cannot fork",
                                      "fork: Resource temporarily unavailable"};
    char *line = find_complaint(result, complaints, COUNT_OF(complaints));
    bool is_trouble = line != NULL;
    if (is_trouble)
        result_fail(result, "%s", line);
    free(line);
    return is_trouble;
}

void trouble_note_missing_program(result_t *result) {
    static const char *const complaints[] = {": not found", ": command not found"};
    char *line = find_complaint(result, complaints, COUNT_OF(complaints));
    if (line &&
        fnmatch("@(*: +([0-9]): *: not found|*: command not found)", line, FNM_EXTMATCH) == 0) {
        char *text =
            xprintf("it succeeded although its shell said \"%s\", so check its result", line);
        result_warn(result, text);
        free(text);
    }
    free(line);
}

bool trouble_on_disk(const char *dir, result_t *result) {
    struct statvfs disk;
    if (statvfs(dir, &disk) < 0 || disk.f_blocks == 0)
        return false;
    fsblkcnt_t blocks = geteuid() == 0 ? disk.f_bfree : disk.f_bavail;
    bool out_of_files = disk.f_files > 0 && disk.f_ffree == 0;
    if (blocks * disk.f_frsize >= FULL_BELOW_BYTES && !out_of_files)
        return false;
    result_fail(result, "the disk of %s is full", dir);
    return true;
}
