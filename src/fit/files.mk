libfarm_a_SOURCES += \
	src/fit/compare.c \
	src/fit/compare.h \
	src/fit/loess.c \
	src/fit/loess.h \
	src/fit/modulation.c \
	src/fit/modulation.h \
	src/fit/residuals.c \
	src/fit/residuals.h \
	src/fit/rfactor.c \
	src/fit/rfactor.h

unit_tests += \
	tests/unit/compare.c \
	tests/unit/modulation.c \
	tests/unit/rfactor.c
