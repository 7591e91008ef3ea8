# Fit a series RLC filter to a response curve with ngspice, in frequency regions.
#
# Needs Debian's package ngspice. The data are synthetic: R = 47 ohm and
# L = 10 mH with the known C = 100 nF, and 1 % of noise.

version: 2

model:
  mode: least-squares
  parameters:
    r: {start: 100, min: 1, max: 1000, scale: log}
    l: {start: 0.02, min: 0.001, max: 0.1, scale: log}
    c: 100e-9

scan:
  - name: response
    file: response.csv
    columns: {f: frequency, i: gain, s: error}

# Each task sweeps one slice of the frequencies.
region: {axis: f, count: 3}

calculator:
  command: [ngspice, -b, filter.cir]
  inputs: {filter.cir: filter.cir.in}
  output: {file: gain.txt, columns: [f, i]}
  timeout: 1m
