EXTRA_PROGRAMS = tests/bench/bench-work tests/bench/bench-sched tests/bench/bench-comm
tests_bench_bench_work_SOURCES = tests/bench/work.c
tests_bench_bench_work_LDADD = -lm
tests_bench_bench_sched_SOURCES = tests/bench/sched.c
tests_bench_bench_comm_SOURCES = tests/bench/comm.c
CLEANFILES += $(EXTRA_PROGRAMS)

.PHONY: bench
bench: taskfarm $(EXTRA_PROGRAMS)
	$(srcdir)/tests/bench/run . $(BENCH)
