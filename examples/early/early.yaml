# Give up on hopeless models early, by reading farm.best from the shared map.
#
# The script misfit stops as soon as its sum exceeds the best so far, and says that it gave up, so
# that its partial result is never reused.

version: 2

model:
  mode: grid
  parameters:
    x: {min: 0, max: 10, step: 0.5}
  objective: misfit

state:
  abandoned: 0

calculator:
  command: [./misfit, "{{ x }}"]
  output: json
  env: {LC_ALL: C}          # so that awk reads decimal points in any locale
