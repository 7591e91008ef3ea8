libfarm_a_SOURCES += \
	src/store/calculations.c \
	src/store/calculations.h \
	src/store/control.c \
	src/store/control.h \
	src/store/copy.c \
	src/store/copy.h \
	src/store/database.c \
	src/store/database.h \
	src/store/finder.c \
	src/store/finder.h \
	src/store/layout.c \
	src/store/layout.h \
	src/store/lease.c \
	src/store/lease.h \
	src/store/mailbox.c \
	src/store/mailbox.h \
	src/store/notes.c \
	src/store/notes.h \
	src/store/ownership.c \
	src/store/ownership.h \
	src/store/private.h \
	src/store/prune.c \
	src/store/prune.h \
	src/store/put.c \
	src/store/query.c \
	src/store/query_study.c \
	src/store/record.c \
	src/store/record.h \
	src/store/recount.c \
	src/store/recount.h \
	src/store/rows.c \
	src/store/rows.h \
	src/store/salvage.c \
	src/store/salvage.h \
	src/store/schema.c \
	src/store/schema.h \
	src/store/seal.c \
	src/store/seal.h \
	src/store/side_file.c \
	src/store/side_file.h \
	src/store/store.c \
	src/store/store.h \
	src/store/tables.h \
	src/store/transaction.c \
	src/store/transaction.h \
	src/store/upgrade.c \
	src/store/upgrade.h \
	src/store/writer.c \
	src/store/writer.h

unit_tests += \
	tests/unit/migration.c \
	tests/unit/store.c
