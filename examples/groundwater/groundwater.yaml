# Fit a MODFLOW 6 model to wells, a river gauge and a water budget, and make a forecast.
#
# Needs mf6, as in conda-forge's package modflow6. The data are synthetic: this
# model's result for k = 14, sy = 0.08 and recharge = 180, with noise added.

version: 2

model:
  mode: least-squares
  parameters:
    k: {start: 10, scale: log, prior: {mean: 10, factor: 3}}                # conductivity, in m/d
    sy: {start: 0.12, min: 0.01, max: 0.35, prior: {mean: 0.12, s: 0.05}}   # specific yield
    recharge: {start: 150, min: 0, prior: {mean: 150, s: 60}}               # in mm a year

# One run serves all the scans.
calculator:
  command: [mf6]
  files: [mfsim.nam, m.tdis, m.ims, m.nam, m.dis, m.ic, m.riv, m.wel, m.oc, heads.obs, gauge.obs]
  inputs: {m.npf: m.npf.in, m.sto: m.sto.in, m.rch: m.rch.in}

scan:
  - each: [W1, W2, W3, W4, W5, W6]
    file: wells.csv
    columns: {t: date, i: "{{ scan.name }}"}
    time: {origin: 2023-01-01, unit: days}      # as the model counts them
    labels: {t: date, i: head (m)}
    s: 0.03
    loss: huber                                 # the logger has outliers, and gaps
    output: {file: heads.csv, columns: {t: time, i: "{{ scan.name }}"}}
  - name: gauge
    file: gauge.csv
    columns: {t: date, i: inflow}
    time: {origin: 2023-01-01, unit: days}
    labels: {t: date, i: inflow (m3/d)}
    s: 25
    output: {file: river.csv, columns: {t: time, i: LEAKAGE}}
    calculated: -i          # MODFLOW counts what leaves the aquifer as negative
  - name: budget
    output: {file: m.lst, values: {volume: '^ +RIV = +([0-9.E+-]+)'}}
  # Nobody has measured this: the head at a farm after a year of pumping. It gets an interval too.
  - name: forecast
    output: {file: forecast.csv, values: {farm: '^[0-9.E+]+,([0-9.E+-]+)'}}

observations:
  volume: {value: 34200, s: 1500}   # the water that the river gained, in cubic metres
