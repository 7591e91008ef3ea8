libfarm_a_SOURCES += \
	src/comm/collective.c \
	src/comm/collective.h \
	src/comm/comm.c \
	src/comm/comm.h \
	src/comm/mail.c \
	src/comm/private.h \
	src/comm/protocol.c \
	src/comm/protocol.h \
	src/comm/window.c \
	src/comm/window.h

unit_tests += \
	tests/unit/protocol.c
