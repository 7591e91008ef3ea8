"""A persistent calculator: a task on each line in, a JSON result on each line out."""

import json
import sys

# Slow imports and set-up go here, and are paid for once.

for line in sys.stdin:
    model = json.loads(line)["model"]
    x, y = model["x"], model["y"]
    # Without the flush, taskfarm would wait for an answer that sits in a buffer.
    print(json.dumps({"rosenbrock": (1 - x) ** 2 + 100 * (y - x**2) ** 2}), flush=True)
