taskfarm_SOURCES += \
	src/cli/check.c \
	src/cli/cli.h \
	src/cli/console.c \
	src/cli/console.h \
	src/cli/cost.c \
	src/cli/cost.h \
	src/cli/examples.h \
	src/cli/init.c \
	src/cli/log.c \
	src/cli/main.c \
	src/cli/open.c \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/preview.c \
	src/cli/preview.h \
	src/cli/results.c \
	src/cli/run.c \
	src/cli/say.c \
	src/cli/show.c \
	src/cli/show.h \
	src/cli/state.c \
	src/cli/status.c \
	src/cli/summary.c \
	src/cli/summary.h \
	src/cli/trial.c \
	src/cli/trial.h \
	src/cli/try.c
