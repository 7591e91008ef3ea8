libfarm_a_SOURCES += \
	src/rank/launcher.c \
	src/rank/launcher.h \
	src/rank/loop.c \
	src/rank/loop.h \
	src/rank/pulse.c \
	src/rank/pulse.h \
	src/rank/rank.c \
	src/rank/rank.h \
	src/rank/supervisor.c \
	src/rank/supervisor.h
