libfarm_a_SOURCES += \
	src/load/command.c \
	src/load/command.h \
	src/load/data.c \
	src/load/files.c \
	src/load/load.c \
	src/load/load.h \
	src/load/loader.h \
	src/load/model.c \
	src/load/model_table.c \
	src/load/names.c \
	src/load/program.c \
	src/load/run.c \
	src/load/setting.c \
	src/load/tree.c
