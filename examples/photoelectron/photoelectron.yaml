# Fit an adsorbate's height and domains to photoelectron diffraction.
#
# Each model is split into scans, symmetries, emitters and regions, and has a prepare step.
# Build the two programs with `make` first. The data are synthetic: this
# calculator's result for height 1.85 and share 0.7, with 1 % of noise.

version: 2

model:
  mode: global              # diffraction has many local minima
  parameters:
    height: {min: 1.4, max: 2.4}                # above the top layer, in angstroms
    share: {min: 0, max: 1}                     # the part of the surface in domain A; costs no run

# The extension names the columns: energy, theta, phi, intensity.
scan:
  - name: energy
    file: normal.etpi
    modulation: loess
    region: {axis: e, count: 2}
  - name: azimuth
    file: ring.etpi
    modulation: mean
    weight: 2

symmetry:
  - {name: A, weight: share, vars: {rotation: 0}}
  - {name: B, weight: 1 - share, vars: {rotation: 60}}

# Once for each model, build the cluster and list those of its atoms that emit.
prepare:
  - per: model
    command: [./cluster, "{{ height }}", "5.2"]
    produces: [cluster.xyz, emitters.jsonl]

emitter: {from: emitters.jsonl}

calculator:
  command: [./scatter, cluster.xyz, "{{ emitter.atom }}", "{{ symmetry.rotation }}", "{{ positions_file }}"]

keep:
  best: 3
  files:
    clusters: {match: [cluster.xyz], for: best}
