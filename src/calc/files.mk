libfarm_a_SOURCES += \
	src/calc/dirs.h \
	src/calc/keep.c \
	src/calc/keep.h \
	src/calc/launch.c \
	src/calc/output/match.c \
	src/calc/output/match.h \
	src/calc/output/output.c \
	src/calc/output/output.h \
	src/calc/output/pattern.c \
	src/calc/output/pattern.h \
	src/calc/private.h \
	src/calc/products.h \
	src/calc/runner.c \
	src/calc/runner.h \
	src/calc/slot.c \
	src/calc/task.c \
	src/calc/task.h
