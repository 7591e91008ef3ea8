libfarm_a_SOURCES += \
	src/project/array.c \
	src/project/array.h \
	src/project/comparison.h \
	src/project/constraint.c \
	src/project/constraint.h \
	src/project/extract.c \
	src/project/extract.h \
	src/project/own_files.c \
	src/project/own_files.h \
	src/project/project.c \
	src/project/project.h \
	src/project/reading.c \
	src/project/reading.h \
	src/project/snapshot.c \
	src/project/snapshot.h

unit_tests += tests/unit/snapshot.c
