# Cool a liquid at several rates with LAMMPS, in tasks that may be longer than a job.
#
# Needs lmp, as in conda-forge's package lammps. Stop it at any time, or give it too little
# time:
#     taskfarm anneal.yaml --set limits.time=5s
# In the next run, each task goes on from its restart file. On a Slurm cluster:
#     taskfarm submit anneal.yaml -- --ntasks=3 --time=10

version: 2

model:
  mode: grid
  parameters:
    steps: {values: [4000, 8000, 16000]}    # the time steps over which the liquid is cooled

calculator:
  command: [lmp, -var, steps, "{{ steps }}", -in, start.lmp]
  files: [cool.lmp]
  checkpoint:
    files: ["*.restart"]
    command: [lmp, -var, steps, "{{ steps }}", -in, continue.lmp]
    every: 10m                              # also saved this often, in case the host is lost
  output:
    values: {energy: 'energy per atom: *([^ ]+)'}
