"""A persistent calculator: a task on each line in, a JSON result on each line out."""

import json
import sys

# Slow imports and set-up go here, and are paid for once.

for line in sys.stdin:
    task = json.loads(line)
    x, y = task["model"]["x"], task["model"]["y"]
    answer = {"id": task["id"], "rosenbrock": (1 - x) ** 2 + 100 * (y - x**2) ** 2}
    # Without the flush, taskfarm would wait for an answer that sits in a buffer.
    print(json.dumps(answer), flush=True)
