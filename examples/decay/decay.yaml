# Fit an exponential decay to a table of data; needs only awk.
#
#   taskfarm check decay.yaml            shows what will run
#   taskfarm try decay.yaml              runs one task and shows what was read
#   taskfarm decay.yaml -j auto          fits on all cores; the same command resumes
#
# Then open decay.out/report.html. To look up a key, begin with: man taskfarm.yaml

version: 2

model:
  mode: least-squares       # without a good start, give bounds and use global
  parameters:
    amplitude: {start: 3, min: 0}
    lifetime: {start: 1, min: 0.01}
    background: {start: 0}

scan:
  - name: counts
    file: decay.csv
    columns: {t: time, i: signal}   # the axis t and the measured value i, by their headers

calculator:
  # Your program goes here. It starts in an empty directory, and prints rows of t and i.
  # positions_file has the measured times, one on each line.
  command: [./simulate, "{{ amplitude }}", "{{ lifetime }}", "{{ background }}", "{{ positions_file }}"]
  env: {LC_ALL: C}          # so that awk reads decimal points in any locale
