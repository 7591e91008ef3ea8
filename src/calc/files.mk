libfarm_a_SOURCES += \
	src/calc/capture.c \
	src/calc/capture.h \
	src/calc/child.c \
	src/calc/child.h \
	src/calc/config.h \
	src/calc/dialogue.c \
	src/calc/dialogue.h \
	src/calc/dirs.c \
	src/calc/dirs.h \
	src/calc/environment.c \
	src/calc/environment.h \
	src/calc/keep.c \
	src/calc/keep.h \
	src/calc/launch.c \
	src/calc/launch.h \
	src/calc/output/columns.c \
	src/calc/output/columns.h \
	src/calc/output/match.c \
	src/calc/output/match.h \
	src/calc/output/noise.c \
	src/calc/output/noise.h \
	src/calc/output/object.c \
	src/calc/output/object.h \
	src/calc/output/output.c \
	src/calc/output/output.h \
	src/calc/output/pattern.c \
	src/calc/output/pattern.h \
	src/calc/products.c \
	src/calc/products.h \
	src/calc/runner.c \
	src/calc/runner.h \
	src/calc/save.c \
	src/calc/save.h \
	src/calc/slot.c \
	src/calc/slot.h \
	src/calc/strays.c \
	src/calc/strays.h \
	src/calc/stream.h \
	src/calc/task.c \
	src/calc/task.h \
	src/calc/tracked.c \
	src/calc/tracked.h \
	src/calc/verdict.c \
	src/calc/verdict.h \
	src/calc/watchdog.c \
	src/calc/watchdog.h \
	src/calc/workdir.c \
	src/calc/workdir.h

unit_tests += \
	tests/unit/dialogue.c \
	tests/unit/keep.c \
	tests/unit/match.c \
	tests/unit/output.c \
	tests/unit/pattern.c \
	tests/unit/products.c \
	tests/unit/task.c
