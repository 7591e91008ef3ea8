# Fit two layer spacings to four LEED beams by Pendry's R-factor; needs only awk.
#
# The data are synthetic: this calculator's result for d12 = 1.72, d23 = 1.86,
# v0 = 6.5, width 2 and share 0.65, with 2 % of smooth noise.

version: 2

model:
  mode: global              # diffraction has many local minima
  budget: 100
  parameters:
    d12: {min: 1.6, max: 2.0}               # in angstroms
    d23: {min: 1.6, max: 2.0}
    # These three cost no run: they are fitted to each model's curves.
    v0: {min: -5, max: 15}                  # inner potential, in eV
    width: {min: 0.5, max: 4}               # spread of the electron gun's energies, in eV
    share: {min: 0, max: 1}                 # the part of the surface that has the first stacking

symmetry:
  - {weight: share, vars: {stacking: 1}}
  - {weight: 1 - share, vars: {stacking: -1}}

# One run prints all the beams.
calculator: {command: [./leed], inputs: {leed.in: leed.in.in}, env: {LC_ALL: C}}

scan:
  - &beam
    name: b10
    file: beams.csv
    columns: {e: E, i: "{{ scan.name }}"}
    output: {file: iv.dat, columns: {e: E, i: "{{ scan.name }}"}}
    shift: {e: v0}
    broaden: {e: {gaussian: width}}
    scale: fit              # only to draw the curves together: Pendry's R does not see it
    rfactor: pendry
    vi: 4.5
  - {<<: *beam, name: b01}
  - {<<: *beam, name: b11}
  - {<<: *beam, name: b20}
