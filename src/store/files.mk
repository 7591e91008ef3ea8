libfarm_a_SOURCES += \
	src/store/control.c \
	src/store/control.h \
	src/store/layout.c \
	src/store/layout.h \
	src/store/lease.c \
	src/store/lease.h \
	src/store/private.h \
	src/store/query.c \
	src/store/records.c \
	src/store/store.c \
	src/store/store.h \
	src/store/writer.c
