/* R-factors and modulations. */
#include "fit/rfactor.h"

#include <math.h>

#include "fit/modulation.h"
#include "unit.h"

TEST(rfactors_and_modulations_follow_their_formulas) {
    static const double expected[] = {9, 9.0 / 33, 9.0 / 45, 5.0 / 9};
    measurement_t data = {2, (double[]){1, 4}, (double[]){1, 2}, (size_t[]){0, 1}};
    double r, below, x[8] = {0, 1, 2, 3, 5, 6, 7, 9}, line[8], bump[5] = {1, 1, 2, 1, 1},
                     w = pow(1 - 0.125, 3);
    err_t err;
    for (int kind = 0; kind < 4; kind++)
        ck_assert(rfactor_compute(kind, &data, (double[]){2, 2}, &r, &below, &err) == 0 &&
                  r == expected[kind]);
    data.measured = (double[]){0, 0};
    ck_assert(rfactor_compute(RFACTOR_NORMALIZED, &data, data.measured, &r, &below, &err) < 0);
    for (int i = 0; i < 8; i++)
        line[i] = 3 + 2 * x[i];
    ck_assert(modulation_apply(&(modulation_t){MODULATION_LOESS, 0, 0.6},
                               &(positions_t){1, 8, {"x"}, {x}}, line, NULL, &err) == 0);
    for (int i = 0; i < 8; i++)
        ck_assert_double_eq_tol(line[i], 0, 1e-14);
    modulation_apply(&(modulation_t){MODULATION_LOESS, 0, 1},
                     &(positions_t){1, 5, {"x"}, {(double[]){0, 1, 2, 3, 4}}}, bump, NULL, &err);
    ck_assert_double_eq_tol(bump[2], 2 / ((2 + 2 * w) / (1 + 2 * w)) - 1, 1e-14);
}
