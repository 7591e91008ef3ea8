AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(MPI_CFLAGS) $(CJSON_CFLAGS) $(YAML_CFLAGS) \
	$(SQLITE_CFLAGS) $(GSL_CFLAGS) $(MUPARSER_CFLAGS) $(XXHASH_CFLAGS)
# Without contraction, a fold gives the same bits on every processor.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -Wall -Wextra
LDADD = libfarm.a $(MPI_LIBS) $(CJSON_LIBS) $(YAML_LIBS) $(SQLITE_LIBS) $(GSL_LIBS) \
	$(MUPARSER_LIBS) $(XXHASH_LIBS) -lm

bin_PROGRAMS = taskfarm
taskfarm_SOURCES = \
	src/cli/check.c src/cli/cli.h src/cli/common.c src/cli/init.c src/cli/log.c src/cli/main.c \
	src/cli/preview.c src/cli/preview.h src/cli/results.c src/cli/run.c src/cli/state.c \
	src/cli/status.c src/cli/try.c
nodist_taskfarm_SOURCES = examples.c

noinst_LIBRARIES = libfarm.a
libfarm_a_SOURCES = \
	src/report/figure_curves.c src/report/figure_search.c src/report/figure_timeline.c \
	src/report/figures.h src/report/listing.c src/report/listing.h src/report/outputs.c \
	src/report/outputs.h src/report/sheet.c src/report/sheet.h src/report/svg.c src/report/svg.h \
	src/report/view.c src/report/view.h src/report/words.c src/report/words.h \
	src/farm/clerk.c src/farm/clerk.h src/farm/control.c src/farm/control.h src/farm/deadline.c \
	src/farm/deadline.h src/farm/dispatcher.c src/farm/dispatcher.h src/farm/farm.c \
	src/farm/farm.h src/farm/keeper.c src/farm/keeper.h src/farm/ledger.c src/farm/ledger.h \
	src/farm/message.c src/farm/message.h src/farm/plan.c src/farm/plan.h src/farm/roster.c \
	src/farm/roster.h src/farm/run.c src/farm/run.h src/farm/sched.c src/farm/sched.h \
	src/farm/shared.c src/farm/shared.h src/farm/source.c src/farm/source.h \
	src/farm/state_server.c src/farm/state_server.h src/farm/status.c src/farm/study.c \
	src/farm/study.h src/farm/worker.c src/farm/worker.h \
	src/search/batch.c src/search/batch.h src/search/cmaes.c src/search/explore.c \
	src/search/explore.h src/search/external.c \
	src/search/genetic.c src/search/grid.c src/search/jacobian.c src/search/jacobian.h \
	src/search/least_squares.c src/search/local.c src/search/method.h src/search/population.c \
	src/search/population.h src/search/quadratic.c src/search/quadratic.h src/search/restarts.c src/search/restarts.h \
	src/search/sample.c \
	src/search/search.c src/search/search.h src/search/space.c src/search/space.h \
	src/search/swarm.c src/search/table.c src/search/trust.c src/search/trust.h \
	src/tree/cut.c src/tree/cut.h src/tree/expand.c src/tree/fold.c src/tree/score.c \
	src/tree/score.h src/tree/tree.h \
	src/calc/launch.c src/calc/output.c src/calc/output.h src/calc/pattern.c src/calc/pattern.h \
	src/calc/private.h src/calc/runner.c \
	src/calc/runner.h src/calc/shelf.c src/calc/shelf.h src/calc/slot.c src/calc/spawn.c \
	src/calc/spawn.h src/calc/task.c src/calc/task.h \
	src/comm/comm.c src/comm/comm.h src/comm/mail.c src/comm/private.h src/comm/window.c \
	src/comm/window.h \
	src/store/lease.c src/store/lease.h src/store/private.h src/store/query.c \
	src/store/records.c src/store/store.c src/store/store.h src/store/writer.c \
	src/project/command.c src/project/command.h \
	src/project/expr.c src/project/expr.h src/project/identity.c src/project/identity.h src/project/executables.c \
	 src/project/load_data.c \
	src/project/load_files.c src/project/load_model.c src/project/load_program.c \
	src/project/load_run.c src/project/load_table.c src/project/load_tree.c src/project/loader.h \
	src/project/names.c src/project/place.c src/project/place.h src/project/project.c \
	src/project/project.h src/project/setting.c src/project/shell.c src/project/shell.h \
	src/project/sources.c src/project/sources.h src/project/template.c src/project/template.h \
	src/project/ynode.c src/project/ynode.h \
	src/data/bounds.h src/data/cells.c src/data/cells.h src/data/id.c src/data/id.h \
	src/data/json.c src/data/json.h src/data/match.c src/data/match.h src/data/modulation.c \
	src/data/modulation.h src/data/number.c src/data/number.h src/data/positions.c \
	src/data/positions.h src/data/result.c src/data/result.h src/data/rfactor.c \
	src/data/rfactor.h src/data/statemap.c src/data/statemap.h src/data/stateops.c \
	src/data/stateops.h src/data/table.c src/data/table.h src/data/value.c src/data/value.h \
	src/util/buf.c src/util/buf.h src/util/clock.c src/util/clock.h src/util/err.c \
	src/util/err.h src/util/files.c src/util/files.h src/util/hash.c src/util/hash.h \
	src/util/local.h src/util/mem.c src/util/mem.h src/util/process.c src/util/process.h \
	src/util/text.c src/util/text.h src/util/waitset.c src/util/waitset.h

example_files = \
	examples/circuit/circuit.yaml examples/circuit/filter.cir.in examples/circuit/response.csv \
	examples/commands/commands.txt examples/commands/commands.yaml examples/commands/job.sh \
	examples/copper/copper.yaml examples/copper/feff.inp.in examples/decay/decay.csv \
	examples/decay/decay.yaml examples/decay/simulate examples/early/early.yaml \
	examples/early/misfit examples/molecule/molecule.yaml examples/molecule/water.mop.in \
	examples/optuna/optuna.yaml examples/optuna/propose.py examples/persistent/persistent.yaml \
	examples/persistent/serve.py examples/photoelectron/Makefile \
	examples/photoelectron/cluster.c examples/photoelectron/normal.etpi \
	examples/photoelectron/photoelectron.yaml examples/photoelectron/ring.etpi \
	examples/photoelectron/scatter.c examples/replicas/replicas.yaml examples/replicas/walk.awk

examples.c: $(example_files) build-aux/embed Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed $(srcdir) $(example_files) >$@.new && mv $@.new $@

CLEANFILES = examples.c
EXTRA_DIST = $(example_files) \
	build-aux/embed build-aux/setup src/README

dist_man_MANS = man/taskfarm.1 man/taskfarm.yaml.5 man/taskfarm-guide.7
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = build-aux/completion/taskfarm

include tests/tests.mk
