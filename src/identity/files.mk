libfarm_a_SOURCES += \
	src/identity/canonical.c \
	src/identity/canonical.h \
	src/identity/contents.c \
	src/identity/contents.h \
	src/identity/executables.c \
	src/identity/executables.h \
	src/identity/finder.c \
	src/identity/finder.h \
	src/identity/identity.c \
	src/identity/identity.h \
	src/identity/line_programs.c \
	src/identity/line_programs.h \
	src/identity/manifest.c \
	src/identity/manifest.h \
	src/identity/survey.c \
	src/identity/survey.h \
	src/identity/task_files.c \
	src/identity/task_files.h \
	src/identity/task_key.c \
	src/identity/task_key.h \
	src/identity/tracking.c \
	src/identity/tracking.h \
	src/identity/untracked.c \
	src/identity/untracked.h

unit_tests += tests/unit/identity.c
