libfarm_a_SOURCES += \
	src/rank/rank.c \
	src/rank/rank.h \
	src/rank/supervisor.c \
	src/rank/supervisor.h
