/* Usage: scatter CLUSTER.xyz EMITTER ROTATION POSITIONS
 *
 * Single scattering of an s wave, with a toy scattering amplitude. For each line "energy theta phi"
 * of POSITIONS (eV and degrees) it prints those and the intensity.
 */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATOMS = 2000 };
static const double DEGREE = 0.017453292519943295, WAVE_NUMBER = 0.5123, FREE_PATH = 6;

static int read_three(FILE *in, int labelled, double v[3]) {
    char line[256], *p = line;
    if (!fgets(line, sizeof line, in))
        return 0;
    if (labelled)
        p += strcspn(p, " ");
    for (int i = 0; i < 3; i++)
        v[i] = strtod(p, &p);
    return 1;
}

static double intensity(double atoms[][3], int count, int emitter, double energy, double theta,
                        double phi) {
    double k = WAVE_NUMBER * sqrt(energy),
           out[3] = {sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)};
    double complex wave = 1;
    for (int j = 0; j < count; j++) {
        double squared = 0, along = 0;
        if (j == emitter)
            continue;
        for (int i = 0; i < 3; i++) {
            squared += pow(atoms[j][i] - atoms[emitter][i], 2);
            along += (atoms[j][i] - atoms[emitter][i]) * out[i];
        }
        double r = sqrt(squared), bend = 1 - along / r, amplitude = 0.25 + 0.6 / (1 + 4 * bend);
        wave += amplitude / r * exp(-r * bend / (2 * FREE_PATH)) *
                cexp(I * (k * r * bend + 0.8 + 0.5 * bend));
    }
    return pow(cabs(wave), 2) * 100 / energy;
}

int main(int argc, char **argv) {
    static double atoms[MAX_ATOMS][3];
    double at[3];
    int count = 0;
    if (argc != 5 || !freopen(argv[1], "r", stdin) || !read_three(stdin, 0, at) ||
        !read_three(stdin, 0, at)) {
        fputs("usage: scatter CLUSTER.xyz EMITTER ROTATION POSITIONS\n", stderr);
        return 1;
    }
    while (count < MAX_ATOMS && read_three(stdin, 1, atoms[count]))
        count++;
    long emitter = strtol(argv[2], NULL, 10);
    if (emitter < 0 || emitter >= count || !freopen(argv[4], "r", stdin)) {
        fputs("scatter: no such emitter, or no file of positions\n", stderr);
        return 1;
    }
    while (read_three(stdin, 0, at))
        printf("%.10g %.10g %.10g %.10g\n", at[0], at[1], at[2],
               intensity(atoms, count, (int)emitter, at[0], at[1] * DEGREE,
                         (at[2] - strtod(argv[3], NULL)) * DEGREE));
    return 0;
}
