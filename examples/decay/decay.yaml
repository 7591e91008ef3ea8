# Fit an exponential decay to a table of data; needs only awk.
#
#   taskfarm check decay.yaml            shows what will run
#   taskfarm try decay.yaml              runs one task and shows what was read
#   mpiexec -n 3 taskfarm decay.yaml     fits; the same command resumes
#
# Then open decay.out/report.html. Every key is in: man taskfarm.yaml

version: 2

model:
  mode: least-squares       # or grid, swarm, cmaes, local, ...
  parameters:
    amplitude: {start: 3, min: 0}
    lifetime: {start: 1, min: 0.01}
    background: {start: 0}

scan:
  - name: counts
    file: decay.csv
    columns: {t: time, i: signal}   # an axis t, and the intensity i

calculator:
  # Your program goes here. It starts in an empty directory, and prints rows of t and i.
  command: [./simulate, "{{ amplitude }}", "{{ lifetime }}", "{{ background }}", "{{ positions_file }}"]
  env: {LC_ALL: C}          # so that awk reads decimal points in any locale
