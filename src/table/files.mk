libfarm_a_SOURCES += \
	src/table/cells.c \
	src/table/cells.h \
	src/table/table.c \
	src/table/table.h

unit_tests += \
	tests/unit/table.c
