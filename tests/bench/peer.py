"""Usage: peer.py futures|empty|hyperqueue COUNT [COMMAND]...

Runs COUNT tasks on two workers through a peer's Python interface.
"""

import os
import sys


def spawn(argv):
    return os.waitpid(os.posix_spawn(argv[0], argv, os.environ), 0)[1]


def hyperqueue(commands):
    from hyperqueue import Job, LocalCluster
    from hyperqueue.cluster import WorkerConfig

    with LocalCluster(worker_config=WorkerConfig(cores=2)) as cluster:
        client, job = cluster.client(), Job()
        for argv in commands:
            job.program(argv, stdout=None, stderr=None)
        client.wait_for_jobs([client.submit(job)])


def futures(function, commands):
    from mpi4py.futures import MPIPoolExecutor

    with MPIPoolExecutor() as pool:
        list(pool.map(function, commands))


if __name__ == "__main__":
    work = [[*sys.argv[3:], str(i)] for i in range(int(sys.argv[2]))]
    if sys.argv[1] == "hyperqueue":
        hyperqueue(work)
    else:
        futures(len if sys.argv[1] == "empty" else spawn, work)
