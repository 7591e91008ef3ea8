# Let Optuna propose the models, through mode external.
#
# Needs Python and Optuna: pip install optuna

version: 2

model:
  mode: external
  command: [python3, propose.py]
  population: 2             # models under way at once
  parameters:
    x: {start: 0, min: -5, max: 5}
    y: {start: 0, min: -5, max: 5}

calculator:
  command: [echo, "{{ (x - 1)^2 + (y + 2)^2 }}"]
  output: number

limits: {models: 80}
