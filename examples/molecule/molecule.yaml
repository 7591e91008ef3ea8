# Find the geometry of water by minimising the heat of formation that MOPAC prints.
#
# Needs Debian's package mopac.

version: 2

model:
  mode: local
  parameters:
    bond: {start: 1.1, min: 0.7, max: 1.4}      # O-H, in angstroms
    angle: {start: 95, min: 80, max: 140}       # H-O-H, in degrees

calculator:
  command: [mopac, water.mop]
  inputs: {water.mop: water.mop.in}
  # MOPAC exits with 0 on bad input too; then no line matches, and the task fails.
  output:
    file: water.out
    values:
      heat: 'FINAL HEAT OF FORMATION = *([^ ]+) KCAL'
