libfarm_a_SOURCES += \
	src/tree/corners.c \
	src/tree/corners.h \
	src/tree/crop.c \
	src/tree/crop.h \
	src/tree/curve.c \
	src/tree/curve.h \
	src/tree/cut.c \
	src/tree/cut.h \
	src/tree/expand.c \
	src/tree/fold.c \
	src/tree/reach.c \
	src/tree/reach.h \
	src/tree/recorded.c \
	src/tree/recorded.h \
	src/tree/replicas.c \
	src/tree/replicas.h \
	src/tree/scope.c \
	src/tree/scope.h \
	src/tree/score.c \
	src/tree/score.h \
	src/tree/task_json.c \
	src/tree/tree.c \
	src/tree/tree.h

unit_tests += \
	tests/unit/cut.c \
	tests/unit/tree.c
