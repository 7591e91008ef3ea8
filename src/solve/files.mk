libfarm_a_SOURCES += \
	src/solve/cloud.c \
	src/solve/cloud.h \
	src/solve/descent.c \
	src/solve/descent.h \
	src/solve/gauss_newton.c \
	src/solve/interpolation.c \
	src/solve/interpolation.h \
	src/solve/model.h \
	src/solve/multistart.c \
	src/solve/multistart.h \
	src/solve/quadratic.c \
	src/solve/region.c \
	src/solve/region.h \
	src/solve/step.c \
	src/solve/step.h \
	src/solve/trial.c \
	src/solve/trial.h

unit_tests += \
	tests/unit/descent.c \
	tests/unit/step.c
