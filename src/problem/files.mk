libfarm_a_SOURCES += \
	src/problem/block.c \
	src/problem/block.h \
	src/problem/compare.c \
	src/problem/compare.h \
	src/problem/diagnosis.c \
	src/problem/diagnosis.h \
	src/problem/features.c \
	src/problem/features.h \
	src/problem/fourier.c \
	src/problem/fourier.h \
	src/problem/growth.c \
	src/problem/growth.h \
	src/problem/law.c \
	src/problem/law.h \
	src/problem/levels.c \
	src/problem/levels.h \
	src/problem/loss.c \
	src/problem/loss.h \
	src/problem/measure.c \
	src/problem/measure.h \
	src/problem/noise.c \
	src/problem/noise.h \
	src/problem/noise_state.c \
	src/problem/noise_state.h \
	src/problem/pendry.c \
	src/problem/pendry.h \
	src/problem/prior.c \
	src/problem/prior.h \
	src/problem/problem.c \
	src/problem/problem.h \
	src/problem/quadrature.c \
	src/problem/quadrature.h \
	src/problem/residuals.c \
	src/problem/residuals.h \
	src/problem/rfactor.c \
	src/problem/rfactor.h \
	src/problem/streaks.c \
	src/problem/streaks.h \
	src/problem/tracing.c \
	src/problem/tracing.h \
	src/problem/transform.h \
	src/problem/whitening.c \
	src/problem/whitening.h

unit_tests += \
	tests/unit/compare.c \
	tests/unit/noise.c \
	tests/unit/rfactor.c
