#include "lang/ysyntax.h"

#include "util/text.h"

location_t ysyntax_location(const document_t *document, yaml_mark_t mark) {
    /* libyaml counts from 0. */
    return (location_t){
        .document = document,
        .line = (int)mark.line + 1,
        .column = (int)mark.column + 1,
    };
}

/* The text after so many lines, or its last line. */
static const char *skip_lines(const char *text, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *newline = strchr(text, '\n');
        if (!newline)
            break;
        text = newline + 1;
    }
    return text;
}

static bool is_indented_with_tab(const char *line) {
    size_t indentation = strspn(line, " \t-");
    return memchr(line, '\t', indentation) != NULL;
}

static bool has_unquoted_template(const char *line) {
    char quote = '\0';
    for (const char *p = line; *p && *p != '\n'; p++) {
        if (quote) {
            if (*p == quote)
                quote = '\0';
        } else if (*p == '"' || *p == '\'') {
            quote = *p;
        } else if (starts_with(p, "{{")) {
            return true;
        }
    }
    return false;
}

int ysyntax_fail(const yaml_parser_t *parser, const document_t *document, err_t *err) {
    const char *problem = parser->problem ? parser->problem : "unreadable";

    /* For a character that YAML forbids, libyaml gives an offset and no line. */
    if (parser->error == YAML_READER_ERROR) {
        location_t start = {.document = document, .line = 1, .column = 1};
        location_t location = location_advance(start, document->text, parser->problem_offset);
        return location_fail(location, err, "%s; remove this character", problem);
    }

    location_t location = ysyntax_location(document, parser->problem_mark);
    const char *line = skip_lines(document->text, parser->problem_mark.line);
    if (is_indented_with_tab(line))
        return location_fail(location, err, "this line is indented with a tab; YAML needs spaces");
    if (strstr(problem, "escape"))
        return location_fail(
            location, err,
            "%s; inside double quotes write \\\\ for a backslash, or use single quotes", problem);
    if (strstr(problem, "mapping values"))
        return location_fail(location, err,
                             "unexpected ':'; check the indentation, or put the value in quotes if "
                             "the colon is part of it");
    if (has_unquoted_template(line))
        return location_fail(location, err, YSYNTAX_QUOTE_TEMPLATES);

    if (!parser->context)
        return location_fail(location, err, "%s; check the YAML here", problem);
    return location_fail(location, err,
                         "%s %s that starts on line %zu; check indentation, quotes and brackets",
                         problem, parser->context, parser->context_mark.line + 1);
}
