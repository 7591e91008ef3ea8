# Included by the top Makefile.am.

cli_tests = \
	tests/cli/t01-tree.t \
	tests/cli/t02-stop.t \
	tests/cli/t03-store.t \
	tests/cli/t04-calculator.t \
	tests/cli/t05-workers.t \
	tests/cli/t06-hosts.t \
	tests/cli/t07-chaos.t \
	tests/cli/t08-search.t \
	tests/cli/t09-input.t \
	tests/cli/t10-examples.t \
	tests/cli/t11-slurm.t \
	tests/cli/t12-stale.t \
	tests/cli/t13-released.t \
	tests/cli/t14-layers.t \
	tests/cli/t15-outlast.t \
	tests/cli/t16-trust.t \
	tests/cli/t17-calculations.t \
	tests/cli/t18-compare.t \
	tests/cli/t19-tables.t \
	tests/cli/t20-global.t \
	tests/cli/t21-errors.t \
	tests/cli/t22-files.t \
	tests/cli/t23-needs.t \
	tests/cli/t24-manual.t \
	tests/cli/t25-report.t \
	tests/cli/t26-digits.t \
	tests/cli/t27-intervals.t \
	tests/cli/t28-reads.t \
	tests/cli/t29-repeats.t \
	tests/cli/t30-format2.t \
	tests/cli/t31-versions.t \
	tests/cli/t32-grants.t \
	tests/cli/t33-launchers.t \
	tests/cli/t34-defaults.t \
	tests/cli/t35-whole-tables.t \
	tests/cli/t36-notes.t \
	tests/cli/t37-curves.t \
	tests/cli/t38-advice.t \
	tests/cli/t39-constraints.t \
	tests/cli/t41-problem.t \
	tests/cli/t42-noise.t \
	tests/cli/t43-adoption.t \
	tests/cli/t46-arrays.t \
	tests/cli/t47-wide.t \
	tests/cli/t68-stragglers.t \
	tests/cli/t49-fields.t \
	tests/cli/t50-join.t \
	tests/cli/t51-jobs-on-hosts.t \
	tests/cli/t52-checkpoints.t \
	tests/cli/t53-submit.t \
	tests/cli/t55-fronts.t \
	tests/cli/t56-samples.t \
	tests/cli/t57-replicas.t \
	tests/cli/t58-outputs.t \
	tests/cli/t60-control.t \
	tests/cli/t61-daily.t \
	tests/cli/t72-tidy.t \
	tests/cli/t73-long-tables.t \
	tests/cli/t74-large-reports.t \
	tests/cli/t76-resuming.t \
	tests/cli/t62-noisy.t \
	tests/cli/t63-rivals.t \
	tests/cli/t64-likelihood.t \
	tests/cli/t70-designs.t \
	tests/cli/t71-wide-scalar.t

if CAN_TEST
check_PROGRAMS = tests/unit/unit tests/mpi/mpi tests/fuzz/fuzz
TESTS = $(check_PROGRAMS) $(cli_tests)
else
check-local:
	@echo "make check needs the packages:$(MISSING_FOR_TESTS); install them and configure again" >&2; exit 1
endif

tests_unit_unit_SOURCES = tests/unit/unit.h tests/unit/unit.c $(unit_tests)
tests_unit_unit_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
tests_unit_unit_LDADD = $(LDADD) $(CHECK_LIBS)
tests_mpi_mpi_SOURCES = tests/mpi/ranks.h tests/mpi/ranks.c tests/mpi/mpi.c
tests_mpi_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
tests_mpi_mpi_LDADD = $(LDADD) $(CHECK_LIBS)
tests_fuzz_fuzz_SOURCES = tests/fuzz/fuzz.c

TEST_EXTENSIONS = .t
T_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
T_LOG_COMPILER = timeout -k 10 $${TEST_TIMEOUT:-600} $(SHELL)
AM_TESTS_ENVIRONMENT = export TOP_SRCDIR='$(abs_top_srcdir)' TOP_BUILDDIR='$(abs_top_builddir)' \
	SHARNESS='$(SHARNESS)' MPIEXEC='$(MPIEXEC)'; unset MAKEFLAGS MFLAGS MAKELEVEL;

EXTRA_PROGRAMS = tests/bench/bench-work tests/bench/bench-sched tests/bench/bench-comm tests/bench/bench-jobs \
	tests/bench/bench-fit
tests_bench_bench_work_SOURCES = tests/bench/work.c
tests_bench_bench_work_LDADD = -lm
tests_bench_bench_sched_SOURCES = tests/bench/sched.c
tests_bench_bench_jobs_SOURCES = tests/bench/jobs.c
tests_bench_bench_comm_SOURCES = tests/bench/comm.c
tests_bench_bench_fit_SOURCES = tests/bench/fit.c

.PHONY: bench
bench: taskfarm $(EXTRA_PROGRAMS)
	$(srcdir)/tests/bench/run . $(BENCH)

EXTRA_DIST += tests/README $(cli_tests) tests/cli/lib.sh tests/cli/fits.sh tests/cli/faults.c tests/cli/big_host.c \
	tests/cli/guide.awk tests/cli/schema.py \
	tests/cli/reader.js tests/chaos/chaos.py tests/chaos/jobs.py tests/bench/jobs.py \
	tests/chaos/faults.py tests/chaos/job.py tests/chaos/loads.py tests/fixtures tests/fuzz/corpus \
	tests/fuzz/run tests/installed tests/hosts tests/slurm-cluster tests/other-mpi tests/bench/README tests/bench/run \
	tests/bench/cheap.py tests/bench/common.py tests/bench/nist.py tests/bench/overhead.py tests/bench/peer.py \
	tests/bench/scale.py tests/bench/searches.py tests/bench/bbob.py tests/bench/curve_problems.py \
	tests/bench/curves.py tests/bench/errors.py tests/bench/noise.py tests/bench/situations.py tests/bench/fields.py tests/bench/formula.py tests/bench/more_wild.py \
	tests/bench/cluster.py tests/bench/squares.py tests/bench/fair.py tests/bench/fair_problems.py \
	tests/bench/uneven.py tests/bench/commands.py \
	tests/bench/wide.py tests/bench/wide_problems.py tests/bench/thinking.py tests/bench/designs.py \
	tests/bench/fronts.py tests/bench/front_problems.py tests/bench/turbo.py
CLEANFILES += $(EXTRA_PROGRAMS) tests/hang.so

clean-local:
	rm -rf tests/cli/test-results tests/cli/trash*
