#!/bin/sh
#SBATCH --ntasks=3
#SBATCH --time=00:30:00

# A job that submits itself again until no work remains. Arguments go to taskfarm,
# which reads the job's end from Slurm and stops in time. To break the chain: touch finish

progress() { taskfarm status commands.yaml | grep '^tasks:'; }

before=$(progress)
mpiexec taskfarm commands.yaml "$@" || exit
taskfarm status commands.yaml
# If a whole job has finished no task, another would not either.
if [ $? = 3 ] && [ ! -e finish ] && [ "$(progress)" != "$before" ]; then
    sbatch job.sh "$@"
fi
