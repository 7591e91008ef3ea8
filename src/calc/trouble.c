#include "calc/trouble.h"

#include <errno.h>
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

bool trouble_in_log(result_t *result) {
    /* The last two are dash's and bash's words. A program's lack of memory or descriptors may well
     * depend on the model. */
    const char *const complaints[] = {strerror(ENOSPC), strerror(EDQUOT), ": Cannot fork",
                                      "fork: Resource temporarily unavailable"};
    for (int i = 0; result->err_tail && i < COUNT_OF(complaints); i++) {
        const char *found = strstr(result->err_tail, complaints[i]);
        if (!found)
            continue;
        while (found > result->err_tail && found[-1] != '\n')
            found--;
        result_fail(result, "%.*s", (int)strcspn(found, "\n"), found);
        return true;
    }
    return false;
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
