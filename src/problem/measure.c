#include "problem/measure.h"

#include "data/json.h"
#include "problem/noise.h"

void measure_write(const project_t *project, const residuals_t *r, buf_t *out) {
    arena_t arena = {0};
    blocks_t blocks = blocks_of(project, &arena);
    noise_t noise = noise_make(&blocks, r, &arena);
    noise_estimate(&noise, r, NULL, NULL);
    double chi2 = 0;
    bool fits_noise = r->stretches != NULL, are_squares = true;
    for (const block_t *b = blocks.items; b < blocks.items + blocks.count; b++) {
        chi2 += noise.of_blocks[b - blocks.items].chi2;
        fits_noise = fits_noise || b->is_spread;
        are_squares =
            are_squares &&
            (!b->scan || (b->scan->rfactor == RFACTOR_SQUARES && b->data.loss == LOSS_SQUARES));
    }
    arena_clear(&arena);
    double value = fits_noise ? noise.nll : are_squares ? chi2 : NAN;
    if (!isfinite(value))
        return;
    json_put_raw(out, "measure", "{");
    json_put_number(out, fits_noise ? "nll" : "chi2", value);
    buf_putc(out, '}');
}
