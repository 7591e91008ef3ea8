taskfarm_SOURCES += \
	src/cli/check.c \
	src/cli/cli.h \
	src/cli/common.c \
	src/cli/init.c \
	src/cli/log.c \
	src/cli/main.c \
	src/cli/preview.c \
	src/cli/preview.h \
	src/cli/results.c \
	src/cli/run.c \
	src/cli/state.c \
	src/cli/status.c \
	src/cli/try.c
