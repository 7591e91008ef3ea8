CFLAGS = -O2
LDLIBS = -lm

all: cluster scatter
