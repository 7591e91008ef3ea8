# Start a Python calculator once for each slot, and have it serve task after task.

version: 2

model:
  mode: local
  parameters:
    x: {start: -1.2}
    y: {start: 1}

calculator:
  command: [python3, serve.py]
  persistent: true
