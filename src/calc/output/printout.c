#include "calc/output/printout.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { HEXADECIMAL = 16 };

typedef enum { ENTRY_WHOLE, ENTRY_EXCERPT } entry_kind_t;

static hash_text_t entry_key(const reading_t *reading, entry_kind_t kind) {
    buf_t text = {0};
    if (kind == ENTRY_WHOLE)
        json_put_string(&text, "whole", reading->file);
    else
        reading_describe_lines(reading, &text);
    hash_text_t key = hash_text(hash_bytes(text.data, text.len));
    buf_free(&text);
    return key;
}

/* What follows the entry's hash; NULL if there is no such entry. */
static const char *find_by_key(const char *printout, hash_text_t key) {
    char *start = xprintf("\n%s ", key.text);
    const char *found = strstr(printout, start);
    if (found)
        found += strlen(start);
    free(start);
    return found;
}

static const char *find_entry(const char *printout, const reading_t *reading, entry_kind_t kind) {
    return find_by_key(printout, entry_key(reading, kind));
}

static void add_entry(buf_t *printout, hash_text_t key, long lines_before, const buf_t *text) {
    static const char digits[] = "0123456789abcdef";
    buf_printf(printout, "%s %ld ", key.text, lines_before);
    for (size_t i = 0; i < text->len; i++) {
        unsigned char byte = (unsigned char)text->data[i];
        if (byte < ' ' || byte > '~' || byte == '%')
            buf_add(printout, (char[]){'%', digits[byte / HEXADECIMAL], digits[byte % HEXADECIMAL]},
                    strlen("%00"));
        else
            buf_putc(printout, (char)byte);
    }
    buf_putc(printout, '\n');
}

/* Returns the number of lines passed over. */
static long read_entry(const char *entry, buf_t *text) {
    char *p;
    long lines_before = strtol(entry, &p, 10);
    for (p += *p == ' '; *p && *p != '\n'; p++) {
        if (*p == '%' && isxdigit((unsigned char)p[1]) && isxdigit((unsigned char)p[2])) {
            char digits[] = {p[1], p[2], '\0'};
            buf_putc(text, (char)strtol(digits, NULL, HEXADECIMAL));
            p += 2;
        } else {
            buf_putc(text, *p);
        }
    }
    return lines_before;
}

void printout_begin(buf_t *printout) {
    buf_putc(printout, '\n');
}

void printout_add_entry(buf_t *printout, hash_text_t key, const buf_t *text) {
    add_entry(printout, key, 0, text);
}

bool printout_get_entry(const char *printout, hash_text_t key, buf_t *text) {
    const char *entry = find_by_key(printout, key);
    if (entry)
        read_entry(entry, text);
    return entry != NULL;
}

bool printout_has(const char *printout, const reading_t *reading) {
    return find_entry(printout, reading, ENTRY_WHOLE) ||
           find_entry(printout, reading, ENTRY_EXCERPT);
}

void printout_add_whole(buf_t *printout, const reading_t *reading, const buf_t *contents) {
    add_entry(printout, entry_key(reading, ENTRY_WHOLE), 0, contents);
}

void printout_add_excerpt(buf_t *printout, const reading_t *reading, output_t *output) {
    hash_text_t key = entry_key(reading, ENTRY_EXCERPT);
    err_t ignored;
    if (output_end(output, &ignored) < 0)
        return;
    if (reading->spec.kind != OUTPUT_VALUES) {
        add_entry(printout, key, output->lines_before, &output->kept);
        return;
    }

    result_t found = {0};
    buf_t json = {0};
    if (output_finish(output, &found, &ignored) == 0) {
        result_values_json(&found, &json);
        add_entry(printout, key, 0, &json);
    }
    buf_free(&json);
    result_clear(&found);
}

/* The caller frees it. */
static char *start_of_kept(const char *name) {
    return xprintf("\nkept %s ", hash_text(hash_bytes(name, strlen(name))).text);
}

void printout_add_kept(buf_t *printout, const char *name, const char *path) {
    struct stat file;
    hash_t hash;
    err_t ignored;
    bool could_be_read =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= MAX_TABLE_BYTES;
    if (!could_be_read || hash_file(path, &hash, &ignored) < 0)
        return;
    if (printout->len == 0)
        printout_begin(printout);
    char *start = start_of_kept(name);
    buf_printf(printout, "%s%s\n", start + 1, hash_text(hash).text);
    free(start);
}

bool printout_find_kept(const char *printout, const char *name, hash_t *hash) {
    char *start = start_of_kept(name);
    const char *found = strstr(printout, start);
    if (found)
        *hash = hash_parse(found + strlen(start));
    free(start);
    return found != NULL;
}

static int read_excerpt(const char *entry, output_t *output, result_t *result, err_t *err) {
    output->lines_before = read_entry(entry, &output->kept);
    output->reading = true;
    if (output->spec->kind != OUTPUT_VALUES)
        return output_finish(output, result, err);

    cJSON *values = json_parse(buf_text(&output->kept), output->kept.len, err);
    if (!values)
        return -1;
    result_add_values(result, values);
    cJSON_Delete(values);
    return 0;
}

int printout_read(const char *printout, const reading_t *reading, output_t *output,
                  result_t *result, err_t *err) {
    if (output_is_ignored(output))
        return 0;
    const char *excerpt = find_entry(printout, reading, ENTRY_EXCERPT);
    const char *whole = find_entry(printout, reading, ENTRY_WHOLE);
    if (excerpt)
        return read_excerpt(excerpt, output, result, err);
    if (!whole)
        return errf(err, "the part of %s that is now needed has not been kept", output->name);

    buf_t text = {0};
    read_entry(whole, &text);
    output_feed(output, buf_text(&text), text.len);
    buf_free(&text);
    return output_finish(output, result, err);
}
