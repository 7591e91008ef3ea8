libfarm_a_SOURCES += \
	src/state/server.c \
	src/state/server.h \
	src/state/state.c \
	src/state/state.h \
	src/state/stateblock.c \
	src/state/stateblock.h \
	src/state/statemap.c \
	src/state/statemap.h \
	src/state/stateops.c \
	src/state/stateops.h

unit_tests += \
	tests/unit/statemap.c \
	tests/unit/stateops.c
