#include "fit/loss.h"

#include <math.h>

const char *const loss_names[] = {"squares", "huber", "cauchy", NULL};

static const double HUBER_KNEE = 1.345;
static const double CAUCHY_WIDTH = 2.385;

double loss_soften(const measurement_t *data, size_t point, double difference) {
    if (data->weight[point] == 0)
        return difference; /* its deviation may be 0 too */
    if (data->loss == LOSS_CAUCHY) {
        double width = CAUCHY_WIDTH * data->sigma[point];
        return copysign(width * sqrt(log1p(pow(difference / width, 2))), difference);
    }
    if (data->loss == LOSS_HUBER) {
        double knee = HUBER_KNEE * data->sigma[point];
        if (fabs(difference) > knee)
            return copysign(sqrt(knee * (2 * fabs(difference) - knee)), difference);
    }
    return difference;
}

double loss_share(const measurement_t *data, size_t point, double difference) {
    if (data->weight[point] == 0)
        return 1;
    if (data->loss == LOSS_CAUCHY)
        return 1 / (1 + pow(difference / (CAUCHY_WIDTH * data->sigma[point]), 2));
    if (data->loss == LOSS_HUBER)
        return fmin(1, HUBER_KNEE * data->sigma[point] / fabs(difference));
    return 1;
}

double loss_slope(const measurement_t *data, size_t point, double difference) {
    double share = loss_share(data, point, difference);
    if (data->loss == LOSS_CAUCHY)
        return share * (2 * share - 1);
    return share < 1 ? 0 : 1;
}
