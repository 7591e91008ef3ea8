libfarm_a_SOURCES += \
	src/report/cause.c \
	src/report/cause.h \
	src/report/column_group.c \
	src/report/column_group.h \
	src/report/figure_curves.c \
	src/report/figure_search.c \
	src/report/figure_timeline.c \
	src/report/figures.h \
	src/report/fit_text.c \
	src/report/fit_text.h \
	src/report/heat_map.c \
	src/report/heat_map.h \
	src/report/html.c \
	src/report/html.h \
	src/report/list_curves.c \
	src/report/list_fit.c \
	src/report/list_models.c \
	src/report/list_tasks.c \
	src/report/listing.h \
	src/report/member.c \
	src/report/member.h \
	src/report/model_sample.c \
	src/report/model_sample.h \
	src/report/outputs.c \
	src/report/outputs.h \
	src/report/page.c \
	src/report/page.h \
	src/report/plot.c \
	src/report/plot.h \
	src/report/range.c \
	src/report/range.h \
	src/report/scales.c \
	src/report/scales.h \
	src/report/status_text.c \
	src/report/status_text.h \
	src/report/tabulate.c \
	src/report/tabulate.h \
	src/report/view.c \
	src/report/view.h

unit_tests += \
	tests/unit/member.c \
	tests/unit/plot.c \
	tests/unit/status_text.c \
	tests/unit/tabulate.c
