#include "calc/watch/sightings.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "calc/watch/listings.h"
#include "identity/inputs.h"
#include "identity/script.h"
#include "util/files.h"
#include "util/text.h"

/* The scripts of an installed package name the variables of terminals, proxies and pagers. */
static const char *const installed[] = {"*/site-packages/*", "*/dist-packages/*", "*/lib/python*",
                                        "/*/libexec/*",      "/*/share/*",        NULL};

typedef struct {
    const char *name; /* as inputs.h has it */
    script_t script;
    bool is_installed;
    bool is_listed;
} known_file_t;

typedef struct {
    const sight_t *sight;
    const project_t *project;
    buf_t *list;
    bool has_new_files;
    dict_t opened; /* by path */
    strings_t directories, variables, extensions, modules;
} listing_t;

void known_files_clear(known_files_t *known) {
    arena_clear(&known->arena);
    dict_clear(&known->files);
    script_clear(&known->settings);
}

static void release_script(void *script) {
    script_clear(script);
}

static bool is_installed(const project_t *project, const char *path) {
    const char *below = path_below(project->dir, path);
    for (const char *const *glob = installed; *glob; glob++)
        if (fnmatch(*glob, below ? below : path, 0) == 0)
            return true;
    return false;
}

static known_file_t *get_to_know(listing_t *l, const char *path, bool executed) {
    known_files_t *known = l->sight->known;
    known_file_t *file = dict_enter(&known->files, path, sizeof *file);
    if (file->name)
        return file;

    file->name = arena_own(&known->arena, input_name_as_found(l->project, path, executed));
    arena_adopt(&known->arena, &file->script, release_script);
    file->is_installed = is_installed(l->project, path);
    if (!file->is_installed)
        script_read_file(&file->script, l->project, path);
    if (executed)
        script_note_program(&file->script, path);
    known->names_project |= file->script.names_project;

    usage_t usage = file->script.usage;
    const usage_t *in_key = &l->sight->task->program->uses.usage;
    bool key_has_id = memchr(in_key->id, false, sizeof in_key->id) == NULL;
    if ((usage.id[LEVEL_MODEL] && !key_has_id) || (usage.seed && !in_key->seed))
        known->reads_own_id = true;
    return file;
}

/* Those that the project names have been hashed already, and are checked by tracked.h. */
static bool is_declared(const task_t *task, const char *path) {
    for (int i = 0; i < task->program->dependency_count; i++) {
        const dependency_t *file = &task->program->dependencies[i];
        if (file->use != FILE_NAMED && (streq(file->path, path) || path_below(file->path, path)))
            return true;
    }
    JSON_EACH (file, json_get(task->brief, "files")) {
        const char *own = json_get_string(file, "path", "");
        if (streq(own, path) || path_below(own, path))
            return true;
    }
    return false;
}

static void add_all(strings_t *to, const strings_t *from) {
    for (int i = 0; i < from->count; i++)
        strings_add_once(to, from->items[i]);
}

static uint64_t outline_now(const char *path) {
    struct statx file;
    return contents_stat(path, &file) ? contents_outline(&file) : 0;
}

static void add_file(listing_t *l, const char *path, const sighting_t *seen) {
    if (!dict_add(&l->opened, path))
        return;
    known_file_t *file = get_to_know(l, path, seen->executed);
    add_all(&l->variables, &file->script.variables);
    add_all(&l->extensions, &file->script.extensions);
    if (!file->is_installed && listings_is_module(path))
        strings_add_once(&l->modules, path_base(path));
    if (is_declared(l->sight->task, path) && *file->name != '$')
        return;

    l->has_new_files |= !file->is_listed;
    file->is_listed = true;
    read_t item = {.kind = seen->changed_at > l->sight->began ? READ_RECENT : READ_FILE,
                   .name = file->name};
    if (seen->outline) {
        item.state = contents_look(l->sight->cache, path);
        /* What it held when it was read is not known, so the result must match no contents. */
        if (seen->outline != outline_now(path))
            item.state = (file_state_t){.hash = hash_bytes(&seen->outline, sizeof seen->outline)};
    }
    reads_add(l->list, &item);

    /* In a copy of the project, a script that has this path would still read the file here. */
    item.name = path;
    if (l->sight->known->names_project && !strchr("/$", *file->name))
        reads_add(l->list, &item);
}

/* For a file that is used without being opened. */
static void add_unopened(listing_t *l, const char *path) {
    struct statx file;
    if (contents_stat(path, &file) && S_ISREG(file.stx_mode))
        add_file(l, path,
                 &(sighting_t){.outline = contents_outline(&file),
                               .changed_at = contents_changed_at(&file)});
}

/* The kernel opens a script's interpreter by itself. One of the system's is left out as sh is. */
static void add_interpreter(listing_t *l, const char *script) {
    char line[PATH_MAX] = "";
    int fd = open(script, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read(fd, line, sizeof line - 1) > 0 && starts_with(line, "#!")) {
        char *path = line + strspn(line, "#! ");
        path[strcspn(path, " \t\r\n")] = '\0';
        bool is_of_system = starts_with(path, "/bin/") || starts_with(path, "/usr/bin/");
        if (*path == '/' && !is_of_system)
            add_unopened(l, path);
        script_t script = {0};
        script_note_program(&script, path);
        add_all(&l->variables, &script.variables);
        script_clear(&script);
    }
    fd_close(&fd);
}

/* Python only looks at the date of DIR/NAME.py, and then reads DIR/__pycache__/NAME.TAG.pyc. */
static void add_source_of_bytecode(listing_t *l, const char *path, const char *cache) {
    const char *name = path_base(path);
    char *source =
        xprintf("%.*s/%.*s.py", (int)(cache - path), path, (int)strcspn(name, "."), name);
    add_unopened(l, source);
    free(source);
}

static bool is_taskfarm(const char *path) {
    return streq(path_base(path), "taskfarm") ||
           streq(contents_file_id(path).text, contents_file_id("/proc/self/exe").text);
}

/* Caches, which are made for being shared, are hidden or lie elsewhere. */
static bool is_place_for_scratch(const char *name) {
    if (*name == '/')
        return fnmatch("/tmp/*", name, FNM_PATHNAME | FNM_PERIOD) == 0;
    return *name != '.' && !strstr(name, "/.");
}

static void add_written(listing_t *l, const sighting_t *seen, const char *path) {
    bool was_temporary = !seen->was_there && !path_exists(path);
    if (was_temporary && !seen->is_read_back)
        return;
    char *name = input_resolved_name(l->project, path);
    if (!was_temporary)
        reads_add(l->list, &(read_t){.kind = READ_WRITTEN, .name = name});
    if (seen->is_read_back && is_place_for_scratch(name))
        reads_add(l->list, &(read_t){.kind = READ_OWN_WRITING, .name = name});
    free(name);
}

/* A task may start from what an earlier study has kept. */
static bool is_kept_by_another_study(const study_dirs_t *dirs, const char *path) {
    char *own = dirs_study(dirs, LAYOUT_KEPT);
    char *all = path_parent(own);
    char *tidy = path_tidy(path);
    bool is_one = path_below(all, tidy) && !path_below(own, tidy) && path_is_file(tidy);
    free(tidy);
    free(all);
    free(own);
    return is_one;
}

static void add_sighting(void *context, const sighting_t *seen) {
    listing_t *l = context;
    const char *path = seen->path;
    const study_dirs_t *dirs = &l->sight->config->dirs;
    if (!input_counts(l->project, dirs->out_dir, path) &&
        !(path_below(dirs->out_dir, path) && is_kept_by_another_study(dirs, path)))
        return;
    const char *cache = strstr(path, "/__pycache__/");
    if (cache) {
        add_source_of_bytecode(l, path, cache);
    } else if (seen->is_directory) {
        strings_push(&l->directories, xstrdup(path));
        dict_add(&l->opened, path);
    } else if (seen->written || (seen->may_be_written && seen->outline != outline_now(path))) {
        add_written(l, seen, path);
    } else if (seen->outline == 0) {
        /* Its absence may have decided something. That of a program shows in its name's search. */
        if (!seen->executed)
            add_file(l, path, seen);
    } else if (path_is_file(path) && !(seen->executed && is_taskfarm(path))) {
        add_file(l, path, seen);
        if (seen->executed)
            add_interpreter(l, path);
    }
}

static void read_template(void *context, const template_t *template) {
    const listing_t *l = context;
    script_read_text(&l->sight->known->settings, l->project, template_source(template));
}

/* Their variables are rank 0's business (identity/declared.h). */
static void read_settings(listing_t *l) {
    known_files_t *known = l->sight->known;
    const program_t *program = l->sight->task->program;
    known->has_read_settings = true;
    program_each_seen_template(program, read_template, l);
    for (int i = 0; i < program->dependency_count; i++)
        script_read_file(&known->settings, l->project, program->dependencies[i].path);
    known->names_project |= known->settings.names_project;
}

bool sightings_list(const sight_t *sight, watcher_t *watcher, bool settle, buf_t *list) {
    listing_t l = {.sight = sight, .project = sight->config->dirs.project, .list = list};
    if (!sight->known->has_read_settings)
        read_settings(&l);
    add_all(&l.extensions, &sight->known->settings.extensions);

    watcher_each(watcher, settle, add_sighting, &l);
    listings_t listings = {l.project, &l.opened, &l.extensions, &l.modules};
    for (int i = 0; i < l.directories.count; i++)
        if (!is_installed(l.project, l.directories.items[i]))
            listings_add(&listings, l.directories.items[i], list);
    for (int i = 0; i < l.variables.count; i++)
        if (!program_sets_variable(sight->task->program, l.variables.items[i]))
            reads_add(list, &(read_t){.kind = READ_VARIABLE, .name = l.variables.items[i]});

    strings_free(&l.directories);
    strings_free(&l.variables);
    strings_free(&l.extensions);
    strings_free(&l.modules);
    dict_clear(&l.opened);
    return l.has_new_files;
}
