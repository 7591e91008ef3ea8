libfarm_a_SOURCES += \
	src/linalg/blas.h \
	src/linalg/factor.c \
	src/linalg/factor.h \
	src/linalg/matrix.c \
	src/linalg/matrix.h \
	src/linalg/rows.c \
	src/linalg/rows.h \
	src/linalg/vector.c \
	src/linalg/vector.h

unit_tests += \
	tests/unit/linalg.c
