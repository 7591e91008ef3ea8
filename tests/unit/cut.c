/* Cutting scans into regions. */
#include "tree/cut.h"

#include "unit.h"

static const struct {
    const char *shows;
    const char *project;
    long wanted;
    const char *slices[4]; /* their JSON, after "positions": */
} cuts[] = {
    {.shows = "no region",
     .project = "{scan: {axes: {e: [1, 2, 3]}}, calculator: {command: cat}}",
     .wanted = 3,
     .slices = {"{\"e\":[1,2,3]}"}},
    {.shows = "no scan", .project = "{calculator: {command: cat}}", .wanted = 3, .slices = {"{}"}},
    {.shows = "auto",
     .project = "{scan: {axes: {e: [1, 2, 3]}}, region: auto, calculator: {command: cat}}",
     .wanted = 2,
     .slices = {"{\"e\":[1,2]}", "{\"e\":[3]}"}},
    {.shows = "auto, without a curve",
     .project = "{scan: {axes: {e: [1, 2]}}, region: auto,"
                " calculator: {command: cat, output: {values: {v: '(.*)'}}}}",
     .wanted = 2,
     .slices = {"{\"e\":[1,2]}"}},
    {.shows = "more regions than values",
     .project = "{scan: {axes: {e: [1, 2]}}, region: {count: 5}, calculator: {command: cat}}",
     .slices = {"{\"e\":[1]}", "{\"e\":[2]}"}},
    {.shows = "a size",
     .project = "{scan: {axes: {e: [1, 2, 3, 4, 5]}}, region: {size: 4},"
                " calculator: {command: cat}}",
     .slices = {"{\"e\":[1,2,3]}", "{\"e\":[4,5]}"}},
    {.shows = "the axis with the most values",
     .project = "{scan: {axes: {t: [7], e: [1, 2]}}, region: {count: 2},"
                " calculator: {command: cat}}",
     .slices = {"{\"t\":[7],\"e\":[1]}", "{\"t\":[7],\"e\":[2]}"}},
    {.shows = "a named axis",
     .project = "{scan: {axes: {t: [7], e: [1, 2]}}, region: {count: 2, axis: t},"
                " calculator: {command: cat}}",
     .slices = {"{\"t\":[7,7],\"e\":[1,2]}"}},
};

TEST_LOOP(a_scan_is_cut_as_the_project_says, COUNT_OF(cuts)) {
    project_t *project = unit_project(cuts[_i].project);
    cut_t cut;
    cut_make(&cut, project->scans, cuts[_i].wanted);

    for (int i = 0; i < cut.count; i++)
        ck_assert_pstr_eq(cut.slices[i].json + strlen("\"positions\":"), cuts[_i].slices[i]);
    ck_assert_msg(!cuts[_i].slices[cut.count], "%s: too few slices", cuts[_i].shows);
    ck_assert_uint_eq(cut.whole.count, project->scans[0].positions.count);
    cut_clear(&cut);
    project_destroy(project);
}

TEST(a_calculator_that_is_told_the_spacing_gets_even_runs) {
    project_t *project =
        unit_project("{scan: {axes: {e: [0.1, 0.2, 0.3, 0.7]}}, calculator: {command: cat}}");
    scan_t scan = project->scans[0];
    scan.usage.spacing = true;
    cut_t cut;
    cut_make(&cut, &scan, 1);

    ck_assert_int_eq(cut.count, 2);
    ck_assert_str_eq(cut.slices[0].json, "\"positions\":{\"e\":[0.1,0.2,0.3]}");
    ck_assert_str_eq(cut.slices[1].json, "\"positions\":{\"e\":[0.7]},\"spacing\":{\"e\":0.4}");
    ck_assert_uint_eq(cut.slices[1].points[0], 3);
    cut_clear(&cut);
    project_destroy(project);
}

TEST(auto_makes_enough_tasks_for_the_slots) {
    project_t *project = unit_project("symmetry: [{name: a}, {name: b, emitter: {count: 3}}]\n"
                                      "emitter: {count: 2}\n"
                                      "calculator: {command: cat}\n");

    ck_assert_int_eq(cut_branches(project->scans), 5);
    ck_assert_int_eq(cut_auto(project, 20, 2), 2);
    ck_assert_int_eq(cut_auto(project, 21, 2), 3);
    ck_assert_int_eq(cut_auto(project, 1, 2), 1);
    project_destroy(project);
}
