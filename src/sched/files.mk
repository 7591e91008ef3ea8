libfarm_a_SOURCES += \
	src/sched/sched.c \
	src/sched/sched.h

unit_tests += \
	tests/unit/sched.c
