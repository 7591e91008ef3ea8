# Fit measured EXAFS spectra of copper at three temperatures with the unmodified FEFF6.
#
# Needs Debian's packages ifeffit (the program feff6) and ifeffit-doc (the
# measurements, of a copper foil, from the Ifeffit examples).

version: 2

model:
  mode: least-squares
  parameters:
    a: {start: 3.55, min: 3.5, max: 3.7}    # lattice constant, in angstroms; FEFF needs no other
    e0: {start: 0, min: -10, max: 10}       # energy shift, in eV
    s02: {start: 0.9, min: 0.5, max: 1.5}   # amplitude factor
    theta: {start: 250, min: 100, max: 500} # Einstein temperature, in K
  derived:
    h: a / 2

scan:
  - &foil
    name: 10K
    file: /usr/share/doc/ifeffit/examples/data/cu10k.chi
    vars: {t: 10}
    columns: [k, i]
    window: {k: [3, 18.5]}
    shift: {k: k - sqrt(k^2 - 0.26247 * e0)}
    # The Debye-Waller factor of an Einstein solid; 0.76335 is in A^2 K, for a pair of Cu atoms.
    calculated: s02 * i * exp(-2 * k^2 * 0.76335 / theta / tanh(theta / (2 * scan.t)))
    point_weight: k^4
    fourier: {r: [1.6, 2.75], taper: 1}     # the nearest neighbours
  - {<<: *foil, name: 50K, file: /usr/share/doc/ifeffit/examples/data/cu50k.chi, vars: {t: 50}}
  - {<<: *foil, name: 150K, file: /usr/share/doc/ifeffit/examples/data/cu150k.chi, vars: {t: 150}}

# One run serves all three scans.
calculator:
  command: [feff6]
  inputs: {feff.inp: feff.inp.in}
  # FEFF prints its own k grid below a header that ends at "@#".
  output: {file: chi.dat, after: "@#", columns: [k, i]}
