libfarm_a_SOURCES += \
	src/worker/placement.c \
	src/worker/placement.h \
	src/worker/worker.c \
	src/worker/worker.h
