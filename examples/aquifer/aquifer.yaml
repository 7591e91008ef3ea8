# Fit the conductivity of each of 256 cells of a MODFLOW 6 model to twelve wells.
#
# The report maps the field and its error, and gives a forecast of the head at a farm.
#
# Needs mf6, as in conda-forge's package modflow6. The data are synthetic: this model's result for
# a field drawn from the prior and recharge = 180, with noise added. The farm's head is then 24.75.

version: 2

model:
  mode: least-squares
  parameters:
    k:                      # in m/d
      elements: cells.csv   # x and y of each, in MODFLOW's order
      scale: log
      prior: {mean: 10, factor: 2, correlation: {kind: matern32, length: 400}}
    recharge: {start: 150, min: 0, prior: {mean: 150, s: 40}}   # in mm a year

calculator:
  command: [mf6]
  files: [mfsim.nam, m.tdis, m.ims, m.nam, m.dis, m.ic, m.chd, m.wel, heads.obs]
  inputs: {m.npf: m.npf.in, m.rch: m.rch.in}

scan:
  - each: well
    file: wells.csv
    columns: {test: test, i: head}
    s: 0.03
    output: {file: heads.csv, columns: {test: time, i: "{{ scan.name }}"}}
  # Nobody has measured this: the head at a farm beside a new well.
  - name: forecast
    output: {file: forecast.csv, values: {farm: '^4[0-9.E+]+,([0-9.E+-]+)'}}
