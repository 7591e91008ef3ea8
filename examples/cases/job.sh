#!/bin/sh
#SBATCH --ntasks=4
#SBATCH --time=00:10:00

# With Open MPI: --mpi=pmix
srun --mpi=pmi2 taskfarm cases.yaml "$@"
