AM_CPPFLAGS = -D_GNU_SOURCE -DSCHEMA_PATH='"$(pkgdatadir)/taskfarm.schema.json"' \
	-I$(srcdir)/src $(MPI_CFLAGS) $(CJSON_CFLAGS) $(YAML_CFLAGS) \
	$(SQLITE_CFLAGS) $(GSL_CFLAGS) $(LAPACKE_CFLAGS) $(MUPARSER_CFLAGS) $(XXHASH_CFLAGS) $(SECCOMP_CFLAGS) \
	$(ZMQ_CFLAGS)
# Without contraction, a fold gives the same bits on every processor.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -Wall -Wextra
LDADD = libfarm.a $(MPI_LIBS) $(CJSON_LIBS) $(YAML_LIBS) $(SQLITE_LIBS) $(GSL_LIBS) \
	$(LAPACKE_LIBS) $(BLAS_LIBS) $(MUPARSER_LIBS) $(XXHASH_LIBS) $(SECCOMP_LIBS) $(ZMQ_LIBS) -lm

bin_PROGRAMS = taskfarm
taskfarm_SOURCES =
nodist_taskfarm_SOURCES = examples.c

noinst_LIBRARIES = libfarm.a
libfarm_a_SOURCES =
nodist_libfarm_a_SOURCES = page_assets.c
unit_tests =

# Each folder lists its own files and unit tests. A folder may use only those below it here.
include src/cli/files.mk
include src/report/files.mk
include src/rank/files.mk
include src/dispatch/files.mk
include src/jobs/files.mk
include src/worker/files.mk
include src/study/files.mk
include src/sched/files.mk
include src/search/files.mk
include src/calc/files.mk
include src/state/files.mk
include src/comm/files.mk
include src/identity/files.mk
include src/store/files.mk
include src/tree/files.mk
include src/load/files.mk
include src/problem/files.mk
include src/fit/files.mk
include src/project/files.mk
include src/lang/files.mk
include src/table/files.mk
include src/infer/files.mk
include src/design/files.mk
include src/surrogate/files.mk
include src/data/files.mk
include src/solve/files.mk
include src/derive/files.mk
include src/linalg/files.mk
include src/util/files.mk

# Files that are built into the program.
embed = $(SHELL) $(srcdir)/build-aux/embed $(srcdir)

example_files = \
	examples/amplifier/amplifier.cir.in \
	examples/amplifier/amplifier.yaml \
	examples/amplifier/tolerance.yaml \
	examples/anneal/anneal.yaml \
	examples/anneal/continue.lmp \
	examples/anneal/cool.lmp \
	examples/anneal/start.lmp \
	examples/aquifer/aquifer.yaml \
	examples/aquifer/cells.csv \
	examples/aquifer/heads.obs \
	examples/aquifer/m.chd \
	examples/aquifer/m.dis \
	examples/aquifer/m.ic \
	examples/aquifer/m.ims \
	examples/aquifer/m.nam \
	examples/aquifer/m.npf.in \
	examples/aquifer/m.rch.in \
	examples/aquifer/m.tdis \
	examples/aquifer/m.wel \
	examples/aquifer/mfsim.nam \
	examples/aquifer/wells.csv \
	examples/cases/Makefile \
	examples/cases/cases.yaml \
	examples/cases/inputs/aluminium.in \
	examples/cases/inputs/copper.in \
	examples/cases/inputs/steel.in \
	examples/cases/job.sh \
	examples/cases/rod.c \
	examples/circuit/circuit.yaml \
	examples/circuit/filter.cir.in \
	examples/circuit/response.csv \
	examples/commands/commands.txt \
	examples/commands/commands.yaml \
	examples/copper/copper.yaml \
	examples/copper/feff.inp.in \
	examples/counts/counts.yaml \
	examples/counts/spectrum.csv \
	examples/decay/decay.csv \
	examples/decay/decay.yaml \
	examples/decay/simulate \
	examples/early/early.yaml \
	examples/early/misfit \
	examples/groundwater/gauge.csv \
	examples/groundwater/gauge.obs \
	examples/groundwater/groundwater.yaml \
	examples/groundwater/heads.obs \
	examples/groundwater/m.dis \
	examples/groundwater/m.ic \
	examples/groundwater/m.ims \
	examples/groundwater/m.nam \
	examples/groundwater/m.npf.in \
	examples/groundwater/m.oc \
	examples/groundwater/m.rch.in \
	examples/groundwater/m.riv \
	examples/groundwater/m.sto.in \
	examples/groundwater/m.tdis \
	examples/groundwater/m.wel \
	examples/groundwater/mfsim.nam \
	examples/groundwater/wells.csv \
	examples/leed/beams.csv \
	examples/leed/leed \
	examples/leed/leed.in.in \
	examples/leed/leed.yaml \
	examples/molecule/molecule.yaml \
	examples/molecule/water.mop.in \
	examples/optuna/optuna.yaml \
	examples/optuna/propose.py \
	examples/persistent/persistent.yaml \
	examples/persistent/serve.py \
	examples/photoelectron/Makefile \
	examples/photoelectron/cluster.c \
	examples/photoelectron/normal.etpi \
	examples/photoelectron/photoelectron.yaml \
	examples/photoelectron/ring.etpi \
	examples/photoelectron/scatter.c \
	examples/replicas/replicas.yaml \
	examples/replicas/walk.awk

examples.c: $(example_files) build-aux/embed Makefile
	$(AM_V_GEN)$(embed) examples $(example_files) >$@.new && mv $@.new $@

page_files = src/report/style.css src/report/page.js
page_assets.c: $(page_files) build-aux/embed
	$(AM_V_GEN){ $(embed) array page_style src/report/style.css && \
		$(embed) array page_script src/report/page.js; } >$@.new && mv $@.new $@

pkgdata_DATA = taskfarm.schema.json
taskfarm.schema.json: taskfarm$(EXEEXT)
	$(AM_V_GEN)./taskfarm schema >$@.new && mv $@.new $@

CLEANFILES = examples.c page_assets.c taskfarm.schema.json
EXTRA_DIST = $(example_files) $(page_files) build-aux/embed build-aux/setup src/README

installcheck-local:
	$(SHELL) $(srcdir)/tests/installed '$(DESTDIR)$(bindir)' '$(DESTDIR)$(mandir)' \
		'$(DESTDIR)$(pkgdatadir)' '$(MPIEXEC)'

dist_man_MANS = \
	man/taskfarm.1 \
	man/taskfarm.yaml.5 \
	man/taskfarm-arrays.5 \
	man/taskfarm-calculator.5 \
	man/taskfarm-data.5 \
	man/taskfarm-designs.5 \
	man/taskfarm-errors.5 \
	man/taskfarm-model.5 \
	man/taskfarm-output.5 \
	man/taskfarm-run.5 \
	man/taskfarm-cluster.7 \
	man/taskfarm-guide.7 \
	man/taskfarm-reuse.7
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = build-aux/completion/taskfarm

include tests/tests.mk
