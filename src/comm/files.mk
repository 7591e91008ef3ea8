libfarm_a_SOURCES += \
	src/comm/collective.c \
	src/comm/collective.h \
	src/comm/comm.c \
	src/comm/comm.h \
	src/comm/doorbell.c \
	src/comm/doorbell.h \
	src/comm/far.c \
	src/comm/far.h \
	src/comm/letters.c \
	src/comm/letters.h \
	src/comm/mail.c \
	src/comm/near.c \
	src/comm/near.h \
	src/comm/private.h \
	src/comm/protocol.c \
	src/comm/protocol.h \
	src/comm/ring.c \
	src/comm/ring.h \
	src/comm/window.c \
	src/comm/window.h \
	src/comm/yielding.c \
	src/comm/yielding.h

unit_tests += \
	tests/unit/protocol.c \
	tests/unit/ring.c
