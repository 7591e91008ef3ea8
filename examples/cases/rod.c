/* Usage: mpiexec -n N rod INPUT CELLS
 *
 * A stand-in for an MPI simulation: a rod at 100 degrees cools through its ends, which are held at
 * 0. Each rank has a stretch of the cells. It prints the temperature in the middle, and writes all
 * of them to profile.dat. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The explicit scheme is stable below a half. */
static const double STEP_FACTOR = 0.4;

static _Noreturn void fail(const char *what, const char *detail) {
    printf("ERROR: %s: %s\n", what, detail);
    exit(1);
}

static double read_value(const char *path, const char *key) {
    FILE *file = fopen(path, "r");
    if (!file)
        fail("cannot read", path);
    char line[200];
    double value = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtod(line + strlen(key), NULL);
    fclose(file);
    if (!(value > 0))
        fail("the input needs a value above zero", key);
    return value;
}

/* `t` has a further cell at each end, for the neighbour's. */
static void step(double *t, int count, double factor, int rank, int size) {
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int right = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    t[0] = -t[1];
    t[count + 1] = -t[count];
    MPI_Sendrecv(&t[1], 1, MPI_DOUBLE, left, 0, &t[count + 1], 1, MPI_DOUBLE, right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&t[count], 1, MPI_DOUBLE, right, 0, &t[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    double before = t[0];
    for (int i = 1; i <= count; i++) {
        double here = t[i];
        t[i] += factor * (before - 2 * here + t[i + 1]);
        before = here;
    }
}

static void write_results(const double *t, int cells, double width) {
    FILE *file = fopen("profile.dat", "w");
    if (!file)
        fail("cannot write", "profile.dat");
    for (int i = 0; i < cells; i++)
        fprintf(file, "%g %g\n", (i + 0.5) * width, t[i]);
    fclose(file);
    printf("middle: %.6f\n", (t[(cells - 1) / 2] + t[cells / 2]) / 2);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int cells = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (cells < size || cells % size)
        fail("usage", "rod INPUT CELLS, with as many cells for each rank");

    double width = read_value(argv[1], "length_mm") / cells;
    double spread = read_value(argv[1], "diffusivity_mm2_per_s") * read_value(argv[1], "seconds") /
                    (width * width);
    long steps = (long)(spread / STEP_FACTOR) + 1;

    int count = cells / size;
    double *own = calloc((size_t)count + 2, sizeof *own);
    double *all = calloc((size_t)cells, sizeof *all);
    if (!own || !all)
        fail("too many cells", argv[2]);
    for (int i = 1; i <= count; i++)
        own[i] = 100;
    for (long i = 0; i < steps; i++)
        step(own, count, spread / (double)steps, rank, size);

    MPI_Gather(&own[1], count, MPI_DOUBLE, all, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (rank == 0)
        write_results(all, cells, width);
    free(own);
    free(all);
    return MPI_Finalize();
}
