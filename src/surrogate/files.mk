libfarm_a_SOURCES += \
	src/surrogate/emulator.c \
	src/surrogate/emulator.h \
	src/surrogate/gp.c \
	src/surrogate/gp.h \
	src/surrogate/kernels.c \
	src/surrogate/kernels.h \
	src/surrogate/response.c \
	src/surrogate/response.h \
	src/surrogate/terms.c \
	src/surrogate/terms.h

unit_tests += \
	tests/unit/surrogate.c
