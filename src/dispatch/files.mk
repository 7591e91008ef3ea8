libfarm_a_SOURCES += \
	src/dispatch/disk_thread.c \
	src/dispatch/disk_thread.h \
	src/dispatch/dispatcher.c \
	src/dispatch/dispatcher.h \
	src/dispatch/run.c \
	src/dispatch/run.h \
	src/dispatch/status.c \
	src/dispatch/time_limit.c \
	src/dispatch/time_limit.h
