libfarm_a_SOURCES += \
	src/tree/cut.c \
	src/tree/cut.h \
	src/tree/expand.c \
	src/tree/fold.c \
	src/tree/score.c \
	src/tree/score.h \
	src/tree/tree.h

unit_tests += \
	tests/unit/tree.c
