libfarm_a_SOURCES += \
	src/table/cells.c \
	src/table/cells.h \
	src/table/dialect.c \
	src/table/dialect.h \
	src/table/form.h \
	src/table/header.c \
	src/table/header.h \
	src/table/outline.c \
	src/table/outline.h \
	src/table/table.c \
	src/table/table.h

unit_tests += \
	tests/unit/dialect.c \
	tests/unit/table.c
