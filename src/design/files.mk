libfarm_a_SOURCES += \
	src/design/distribution.c \
	src/design/distribution.h \
	src/design/evenness.c \
	src/design/evenness.h \
	src/design/evolution.c \
	src/design/evolution.h \
	src/design/indices.c \
	src/design/indices.h \
	src/design/pareto.c \
	src/design/pareto.h \
	src/design/regression.c \
	src/design/regression.h \
	src/design/sampler.c \
	src/design/sampler.h \
	src/design/statistics.c \
	src/design/statistics.h \
	src/design/variances.c \
	src/design/variances.h \
	src/design/warped.c \
	src/design/warped.h

unit_tests += \
	tests/unit/design.c
