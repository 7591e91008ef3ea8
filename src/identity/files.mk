libfarm_a_SOURCES += \
	src/identity/executables.c \
	src/identity/identity.c \
	src/identity/identity.h
