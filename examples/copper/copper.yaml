# The lattice constant of copper, from measured EXAFS and the unmodified FEFF6.
#
# Needs Debian's packages ifeffit (the program feff6) and ifeffit-doc (the
# measurement, a copper foil at 10 K from the Ifeffit examples).

model:
  mode: least-squares       # to search the whole range: --set model.mode=swarm
  parameters:
    a: {start: 3.55, min: 3.5, max: 3.7}    # lattice constant, in angstroms
    e0: {start: 0, min: -6, max: 6}         # energy shift, in eV
  derived:
    h: a / 2

scan:
  - name: exafs
    file: /usr/share/doc/ifeffit/examples/data/cu10k.chi
    columns: [k, i]
    window: {k: [3, 14]}
    point_weight: k^4
    scale: fit              # the amplitude factor S0^2
    rfactor: relative

calculator:
  command: [feff6]
  inputs: {feff.inp: feff.inp.in}
  # FEFF prints its own k grid below a header that ends at "@#"; it is interpolated.
  output: {file: chi.dat, after: "@#", columns: [k, i]}

limits: {models: 150}
