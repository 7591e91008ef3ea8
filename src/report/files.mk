libfarm_a_SOURCES += \
	src/report/figure_curves.c \
	src/report/figure_search.c \
	src/report/figure_timeline.c \
	src/report/figures.h \
	src/report/listing.c \
	src/report/listing.h \
	src/report/outputs.c \
	src/report/outputs.h \
	src/report/status_text.c \
	src/report/status_text.h \
	src/report/svg.c \
	src/report/svg.h \
	src/report/tabulate.c \
	src/report/tabulate.h \
	src/report/view.c \
	src/report/view.h
