libfarm_a_SOURCES += \
	src/worker/backoff.c \
	src/worker/backoff.h \
	src/worker/held.c \
	src/worker/held.h \
	src/worker/hosts.c \
	src/worker/hosts.h \
	src/worker/leader.c \
	src/worker/leader.h \
	src/worker/outbox.c \
	src/worker/outbox.h \
	src/worker/placement.c \
	src/worker/placement.h \
	src/worker/rank_context.h \
	src/worker/scratch.c \
	src/worker/scratch.h \
	src/worker/worker.c \
	src/worker/worker.h
