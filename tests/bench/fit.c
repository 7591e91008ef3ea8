/* Fits projects whose parameters are all cheap, with no calculator, MPI or store, so that thousands
 * of replicas take seconds. Every task's curve is 1. It reads a project's path from each line of
 * its input, and answers with a line that has the members of best.json that a search adds. */
#include <stdio.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "load/load.h"
#include "search/cheap.h"
#include "study/proposals.h"

/* NOLINTNEXTLINE(misc-no-recursion): a tree has five levels. */
static int deliver_ones(tree_t *tree, node_t *node, err_t *err) {
    if (node->level == LEVEL_REGION) {
        result_t result = {.points = tree_slice(tree, node)->count};
        result.curve = vec_new((int)result.points);
        vec_fill((int)result.points, 1, result.curve);
        return tree_deliver(tree, node, &result, err);
    }
    int rc = tree_expand(tree, node, NULL, err);
    for (int i = 0; rc == 0 && i < node->child_count; i++)
        rc = deliver_ones(tree, &node->children[i], err);
    return rc;
}

static void run_model(proposals_t *p, const cut_t *cuts, const proposal_t *proposal,
                      outputs_t *outputs) {
    static const atomic_bool never_abandoned;
    tree_t tree;
    score_t score = {0};
    err_t err;
    bool is_scored =
        tree_init(&tree, p->project, cuts, proposal->model, proposal->values, &err) == TREE_READY &&
        deliver_ones(&tree, &tree.root, &err) == 0 &&
        (search_holds_cheap(p->search, proposal->model)
             ? score_model(&tree, &score, &err) == 0
             : cheap_fit(&tree, &never_abandoned, &score, &err) == CHEAP_FITTED);
    outcome_t outcome = {.objective = NAN};
    if (is_scored) {
        score_add_tails(&score);
        model_record_t record = {.objective = score.objective,
                                 .values = buf_text(&score.values),
                                 .noise = score.noise,
                                 .curves = (const double *)score.curves.data,
                                 .points = score.curves.len / sizeof(double)};
        outcome = proposals_outcome(&tree, &record, outputs);
    }
    proposals_name_outputs(p, outputs);
    search_tell(p->search, proposal->model, &outcome);
    score_clear(&score);
    tree_clear(&tree);
}

static int fit(project_t *project, err_t *err) {
    proposals_t p;
    proposals_init(&p, project);
    if (search_check(project, err) == 0)
        p.search = search_create(project, (search_setup_t){0}, err);
    if (!p.search)
        return -1;
    cut_t *cuts = cut_scans(project, "");
    outputs_t outputs = {0};
    while (proposals_ask(&p, err) == ASK_MODEL) {
        run_model(&p, cuts, TAILQ_FIRST(&p.open), &outputs);
        proposals_remove_all(&p);
    }
    artefacts_t found = {0};
    search_report(p.search, &found);
    puts(found.fit.len ? found.fit.data : "{}");
    artefacts_clear(&found);
    strings_free(&outputs.names);
    cut_free_scans(project, cuts);
    proposals_clear(&p);
    return fflush(stdout) == 0 ? 0 : errf(err, "cannot write");
}

int main(void) {
    char path[4096];
    int rc = 0;
    while (rc == 0 && fgets(path, sizeof path, stdin)) {
        path[strcspn(path, "\n")] = '\0';
        err_t err;
        project_t *project = project_load(snapshot_create(path, NULL), PROJECT_WHOLE, &err);
        rc = project ? fit(project, &err) : -1;
        if (rc < 0)
            fprintf(stderr, "%s\n", err.text);
        project_destroy(project);
    }
    return rc == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
