libfarm_a_SOURCES += \
	src/study/errand.c \
	src/study/errand.h \
	src/study/plan.c \
	src/study/plan.h \
	src/study/replay.c \
	src/study/replay.h \
	src/study/study.c \
	src/study/study.h \
	src/study/totals.c \
	src/study/totals.h
