libfarm_a_SOURCES += \
	src/data/bounds.h \
	src/data/date.c \
	src/data/date.h \
	src/data/id.c \
	src/data/id.h \
	src/data/json.c \
	src/data/json.h \
	src/data/needs.c \
	src/data/needs.h \
	src/data/number.c \
	src/data/number.h \
	src/data/number_print.c \
	src/data/number_sort.c \
	src/data/number_steps.c \
	src/data/positions.c \
	src/data/positions.h \
	src/data/ranges.c \
	src/data/ranges.h \
	src/data/result.c \
	src/data/result.h \
	src/data/units.c \
	src/data/units.h \
	src/data/value.c \
	src/data/value.h

unit_tests += \
	tests/unit/id.c \
	tests/unit/json.c \
	tests/unit/number.c
