/* Private to the store: what makes a row of the latest format sound, as pieces of SQL.
 *
 * A checksum covers what a result or a resumed study depends on; logs and times are left out. A
 * curve is covered through `curve_hash`. It stands in its row, or else under that hash in
 * curve_rows.
 */
#ifndef TASKFARM_STORE_TABLES_H
#define TASKFARM_STORE_TABLES_H

#define STUDY_SOUND                                                                                \
    "(s.checksum IS checksum(id, fingerprint, manifest, name, mode, maximize, reuse_from, "        \
    "cut_key, cut, slots, sources))"
#define ENDING_SOUND "(e.checksum IS checksum(e.study, complete, limits, reason, fit))"
#define MODEL_SOUND                                                                                \
    "(checksum IS checksum(study, model, status, objective, sequence, asked, noise, "              \
    "parameters, named_values, scans, error, curve_hash))"
#define TASK_CHECKSUM(key, reads, reading)                                                         \
    "checksum(study, model, scan, symmetry, emitter, region, " key ", reused, error, "             \
    "named_values, noise, curve_hash, " reads ", " reading ")"
#define TASK_SOUND "(checksum IS " TASK_CHECKSUM("key", "reads", "reading") ")"
#define LIST_SOUND "(checksum IS checksum(key, study, list, reads))"
#define READS_SOUND "(checksum IS checksum(id, study, program, text))"
#define STATE_SOUND "(checksum IS checksum(study, key, value))"
#define ARTEFACT_SOUND "(checksum IS checksum(study, name, data))"

/* A successful model's `error` is NULL if its outputs have no constraints, empty if it keeps to
 * them, and else names the one that it breaks. */
#define MODEL_BREAKS "(ifnull(error, '') <> '')"

#define CURVE_IN(column)                                                                           \
    "coalesce(" column ", (SELECT data FROM curve_rows WHERE hash = curve_hash))"
#define MODEL_CURVES CURVE_IN("curves")
#define TASK_CURVE CURVE_IN("curve")
#define MODEL_CURVES_SOUND "(digest(" MODEL_CURVES ") IS curve_hash)"
#define TASK_CURVE_SOUND "(digest(" TASK_CURVE ") IS curve_hash)"

#define TASK_ORIGIN "study, model, scan, symmetry, emitter, region"
/* Of a row `t` of task_rows with the key of a task that has been reused in `study`, and has these
 * `reads`: whether it may have made that calculation, and the order whose first row has. Before
 * format 3, each study has a list of reads of its own. */
#define MAY_BE_ORIGIN(reads, study)                                                                \
    " t.error IS NULL AND NOT t.reused AND (t.reads = " reads " OR t.study <= " study ")"
#define ORIGIN_FIRST(reads) " ORDER BY t.reads = " reads " DESC, t.study DESC, t.started DESC"
#define MAKE_KEY_INDEX                                                                             \
    "CREATE INDEX IF NOT EXISTS tasks_by_key ON task_rows(key, study)"                             \
    " WHERE error IS NULL AND NOT reused"
#define NEWEST_TASK " ORDER BY study DESC, started DESC LIMIT 1"

/* Of a row of task_rows or list_rows: --rerun in another study has asked for its calculation to be
 * repeated. */
#define DOUBTED(table)                                                                             \
    " EXISTS (SELECT 1 FROM doubt_rows d WHERE d.key = " table ".key"                              \
    " AND " table ".study <> d.study AND " table ".study <= d.latest)"
#define TASK_DOUBTED DOUBTED("task_rows")
/* Of the same: it may be reused, as far as store_set_aside and --rerun go. */
#define USABLE(table)                                                                              \
    " NOT is_set_aside(reads) AND EXISTS (SELECT 1 FROM read_rows WHERE id = reads)"               \
    " AND NOT" DOUBTED(table)

#endif
