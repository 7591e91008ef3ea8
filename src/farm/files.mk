libfarm_a_SOURCES += \

