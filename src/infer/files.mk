libfarm_a_SOURCES += \
	src/infer/chi2.h \
	src/infer/covariance.c \
	src/infer/covariance.h \
	src/infer/estimate.c \
	src/infer/estimate.h \
	src/infer/posterior.c \
	src/infer/posterior.h \
	src/infer/profile.c \
	src/infer/profile.h \
	src/infer/sampler.c \
	src/infer/sampler.h \
	src/infer/verdict.c \
	src/infer/verdict.h

unit_tests += \
	tests/unit/covariance.c \
	tests/unit/posterior.c \
	tests/unit/profile.c \
	tests/unit/verdict.c
