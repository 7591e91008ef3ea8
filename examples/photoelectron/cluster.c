/* Usage: cluster HEIGHT RADIUS
 *
 * An upright diatomic molecule in a hollow site of a close-packed surface. Writes the atoms within
 * RADIUS of the site to cluster.xyz, and the molecule's atoms, which emit, to emitters.jsonl.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ATOMS = 2000, REACH = 8, LAYERS = 3 };
static const double SPACING = 2.55, BOND = 1.15;

typedef struct {
    const char *element;
    double x, y, z;
} atom_t;

typedef struct {
    atom_t atoms[MAX_ATOMS];
    int count;
    double radius;
} cluster_t;

static void add(cluster_t *c, atom_t a) {
    if (c->count < MAX_ATOMS && sqrt(a.x * a.x + a.y * a.y + a.z * a.z) <= c->radius)
        c->atoms[c->count++] = a;
}

static void add_layer(cluster_t *c, int layer) {
    double shift = (layer + 1) % 3 / 3.0;
    for (int i = -REACH; i <= REACH; i++)
        for (int j = -REACH; j <= REACH; j++)
            add(c, (atom_t){"Cu", SPACING * (i + shift + (j + shift) / 2),
                            SPACING * (j + shift) * sqrt(0.75), -layer * SPACING * sqrt(2.0 / 3)});
}

static int refuse(const char *why) {
    fprintf(stderr, "cluster: %s\n", why);
    return 1;
}

int main(int argc, char **argv) {
    static cluster_t c;
    if (argc != 3)
        return refuse("usage: cluster HEIGHT RADIUS");
    double height = strtod(argv[1], NULL);
    c.radius = strtod(argv[2], NULL);
    add(&c, (atom_t){"N", 0, 0, height});
    add(&c, (atom_t){"N", 0, 0, height + BOND});
    int emitters = c.count;
    for (int layer = 0; layer < LAYERS; layer++)
        add_layer(&c, layer);
    if (c.count < 2)
        return refuse("the cluster has fewer than two atoms; raise the radius");
    if (emitters == 0)
        return refuse("the cluster has no emitter; raise the radius");
    if (!freopen("cluster.xyz", "w", stdout))
        return refuse("cannot write cluster.xyz");
    printf("%d\nheight %g\n", c.count, height);
    for (int i = 0; i < c.count; i++)
        printf("%s %.12f %.12f %.12f\n", c.atoms[i].element, c.atoms[i].x, c.atoms[i].y,
               c.atoms[i].z);
    if (!freopen("emitters.jsonl", "w", stdout))
        return refuse("cannot write emitters.jsonl");
    for (int i = 0; i < emitters; i++)
        printf("{\"name\": \"N%d\", \"vars\": {\"atom\": %d}}\n", i + 1, i);
    return fclose(stdout) != 0;
}
