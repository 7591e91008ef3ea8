libfarm_a_SOURCES += \
	src/tree/cut.c \
	src/tree/cut.h \
	src/tree/expand.c \
	src/tree/fold.c \
	src/tree/score.c \
	src/tree/score.h \
	src/tree/task_json.c \
	src/tree/tree.c \
	src/tree/tree.h

unit_tests += \
	tests/unit/cut.c \
	tests/unit/tree.c
