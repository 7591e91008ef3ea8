# Run an MPI program on each input file in a directory, at two resolutions.
#
#     make && mpiexec -n 2 taskfarm cases.yaml         On a Slurm cluster: make && sbatch job.sh
#
# Edit a file in inputs/, or add one, and run again: only its tasks are calculated.

version: 2

model:
  mode: grid
  parameters:
    case: {files: "inputs/*.in"}
    cells: {values: [20, 40]}

calculator:
  command: mpiexec -n {{ task.ranks }} -hostfile {{ task.hostfile }} ./rod {{ case }} {{ cells }}
  ranks: "{{ cells > 30 ? 2 : 1 }}"
  timeout: "{{ 60 + cells }}"
  output:
    values: {middle: 'middle: *([^ ]+)'}

workers:
  slots: auto               # pack the tasks into the cores of the job

keep:
  files:
    results:
      match: [profile.dat, stdout]
      to: "by-case/{{ case.stem }}/{{ cells }}"
