# Average a random walk over many seeds; needs only awk.
#
# The mean squared distance should equal the number of steps, to within its standard error.

version: 2

model:
  mode: grid
  parameters:
    steps: {values: [10, 40, 160]}

# Twenty replicas of each model. Each has its own task.seed; their values are averaged.
symmetry: {count: 20}

calculator:
  command: [awk, -f, walk.awk, -v, "steps={{ steps }}", -v, "seed={{ task.seed }}"]
  output: json
  env: {LC_ALL: C}          # so that awk reads decimal points in any locale
