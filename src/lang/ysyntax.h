/* libyaml's syntax errors, said in a way that tells the user what to change. */
#ifndef TASKFARM_LANG_YSYNTAX_H
#define TASKFARM_LANG_YSYNTAX_H

#include <yaml.h>

#include "lang/location.h"

/* YAML reads an unquoted {{ x }} as a map whose key is a map. */
#define YSYNTAX_QUOTE_TEMPLATES "a value that holds {{ }} must be in quotes here, as in \"{{ x }}\""

location_t ysyntax_location(const document_t *document, yaml_mark_t mark);
/* Explains why the parser has failed on the document. Returns -1. */
int ysyntax_fail(const yaml_parser_t *parser, const document_t *document, err_t *err);

#endif
