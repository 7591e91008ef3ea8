libfarm_a_SOURCES += \
	src/identity/contents.c \
	src/identity/contents.h \
	src/identity/executables.c \
	src/identity/identity.c \
	src/identity/identity.h \
	src/identity/manifest.c \
	src/identity/manifest.h \
	src/identity/task_key.c \
	src/identity/task_key.h
