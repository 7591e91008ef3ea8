libfarm_a_SOURCES += \
	src/search/batch.c \
	src/search/batch.h \
	src/search/check.c \
	src/search/explore.c \
	src/search/explore.h \
	src/search/method.h \
	src/search/modes.c \
	src/search/modes.h \
	src/search/modes/cmaes.c \
	src/search/modes/external.c \
	src/search/modes/genetic.c \
	src/search/modes/grid.c \
	src/search/modes/least_squares.c \
	src/search/modes/local.c \
	src/search/modes/sample.c \
	src/search/modes/single.c \
	src/search/modes/swarm.c \
	src/search/modes/table.c \
	src/search/numeric/differences.c \
	src/search/numeric/differences.h \
	src/search/numeric/eigen.c \
	src/search/numeric/eigen.h \
	src/search/numeric/estimate.c \
	src/search/numeric/estimate.h \
	src/search/numeric/interval.h \
	src/search/numeric/jacobian.c \
	src/search/numeric/jacobian.h \
	src/search/numeric/quadratic.c \
	src/search/numeric/quadratic.h \
	src/search/numeric/strategy.c \
	src/search/numeric/strategy.h \
	src/search/numeric/svd.c \
	src/search/numeric/svd.h \
	src/search/numeric/trust.c \
	src/search/numeric/trust.h \
	src/search/numeric/vector.c \
	src/search/numeric/vector.h \
	src/search/population.c \
	src/search/population.h \
	src/search/restarts.c \
	src/search/restarts.h \
	src/search/search.c \
	src/search/search.h \
	src/search/space.c \
	src/search/space.h \
	src/search/traits.c

unit_tests += \
	tests/unit/search_external.c \
	tests/unit/search_modes.c \
	tests/unit/search_numeric.c \
	tests/unit/search_rig.c \
	tests/unit/search_rig.h \
	tests/unit/search_sweeps.c
