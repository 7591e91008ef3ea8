libfarm_a_SOURCES += \
	src/fit/modulation.c \
	src/fit/modulation.h \
	src/fit/rfactor.c \
	src/fit/rfactor.h

unit_tests += \
	tests/unit/rfactor.c
