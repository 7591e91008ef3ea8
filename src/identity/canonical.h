/* Private to identity: settings as a text in which spelling does not count.
 *
 * Quotes, 1.0 for 1, empty keys, and the order of keys where it has no meaning leave the text as it
 * is. So do the keys that only say how a program is run, such as `timeout`. What is passed on as
 * text, such as a command, counts as it is written.
 *
 * The text is only ever hashed. It looks like JSON, but is not, and must stay exactly as it is.
 */
#ifndef TASKFARM_IDENTITY_CANONICAL_H
#define TASKFARM_IDENTITY_CANONICAL_H

#include "lang/ynode.h"

void canonical_text(const ynode_t *node, buf_t *out);

#endif
